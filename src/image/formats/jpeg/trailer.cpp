#include "image/formats/jpeg/trailer.hpp"

#include <algorithm>

#include "image/format.hpp"
#include "image/metadata/tiff_block.hpp"

namespace cudakit::jpeg {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t mpf_origin = 8;  ///< In its segment, where offsets count from.

/// One image in the index, which has 16 bytes for each: attributes, size, offset, and two links.
struct Entry {
  std::size_t at;     ///< From the index's origin.
  std::size_t type;   ///< Of its attributes, the low 24 bits.
  std::size_t start;  ///< In the file; 0 for the first image.
  std::size_t size;
};

const Segment* find_index(const Structure& file) {
  const auto found = std::ranges::find_if(
      file.metadata, [](const Segment& segment) { return segment.is(app2, mpf_label); });
  return found == file.metadata.end() ? nullptr : &*found;
}

/// In the order of the file. Nothing if the index is malformed, or points outside the trailer.
std::optional<std::vector<Entry>> read_index(const Structure& file, const Segment& index) {
  constexpr unsigned entries_tag = 0xb002;
  const TiffBlock tiff(index.whole.subspan(mpf_origin));
  const auto origin = static_cast<std::size_t>(index.whole.data() - file.image.data()) + mpf_origin;
  const auto list = tiff.find(tiff.first_directory(), entries_tag);
  if (!list || !tiff.holds(list->value, list->count)) return std::nullopt;
  const std::size_t end = file.image.size() + file.trailer.size();
  std::vector<Entry> entries;
  for (std::size_t at = list->value; at + 16 <= list->value + list->count; at += 16) {
    const std::size_t offset = tiff.read(at + 8, 4);
    const std::size_t start = offset == 0 ? 0 : origin + offset;
    if (start != 0 && (start < file.image.size() || start >= end)) return std::nullopt;
    entries.push_back({at, tiff.read(at, 4) & 0xffffff, start, tiff.read(at + 4, 4)});
  }
  std::ranges::sort(entries, {},
                    [](const Entry& entry) { return std::pair(entry.start, entry.at); });
  return entries;
}

/// The JPEG that starts these bytes, if it is one.
std::optional<Structure> image_at(Bytes bytes) try {
  if (!text_of(bytes).starts_with("\xff\xd8\xff")) return std::nullopt;
  return Structure(bytes);
} catch (const Error&) {
  return std::nullopt;
}

bool mentions(const Structure& file, std::string_view text) {
  return std::ranges::any_of(file.metadata, [&](const Segment& segment) {
    return text_of(segment.data()).find(text) != std::string_view::npos;
  });
}

/// Whether people look at it. A gain map or a depth map holds numbers, which must stay as they are.
bool is_picture(const Entry& entry, const Structure& image, const Structure& first) {
  for (const std::string_view sign : {"hdr-gain-map"sv, "HDRGainMap"sv, "iso:ts:21496"sv,
                                      "AuxiliaryImageType"sv, "pixeldatainfo"sv, "depthData"sv}) {
    if (mentions(image, sign)) return false;
  }
  // The types are a preview, one of several views, a primary image; and 0, which says nothing.
  const std::size_t kind = entry.type >> 16;
  return (kind >= 1 && kind <= 3) || (kind == 0 && image.shape.channels == first.shape.channels &&
                                      !mentions(first, "Container:Directory"));
}

/// The length of a preview that only a maker note points to, with any padding before it; else 0.
std::size_t private_preview_in(const Structure& file) {
  const std::size_t mark = text_of(file.trailer).find_first_not_of("\0\xff"sv);
  if (mark == 0 || mark == std::string_view::npos || file.exif().empty()) return 0;
  const std::optional<Structure> image = image_at(file.trailer.subspan(mark - 1));
  const bool is_preview =
      image && image->exif().empty() && area_of(image->shape) <= area_of(file.shape);
  return is_preview ? mark - 1 + image->image.size() : 0;
}

void report_unknown_pointers(const Structure& file, const ImageJob& job) {
  const std::string_view trailer = text_of(file.trailer);
  if (trailer.size() >= 12 && trailer.substr(trailer.size() - 12).starts_with("AXS"))
    job.drop("the way to its AFCP trailer",
             "the data is copied, but its offsets cannot be corrected");
  if (!mentions(file, "Container:Directory") && private_preview_in(file) > 0)
    job.drop("the way to its preview", "the data is copied, but only the maker note points to it");
}

Rope brighten_picture(const Structure& image, const ImageJob& job) {
  Report report;
  Rope brighter = parse_image(image.image, job.encoding.max_pixels)->brighten(job.aside(report));
  for (std::string& warning : report.warnings) job.warn(std::move(warning));
  if (!report.mismatch.empty()) note_verdict(job.report, report.mismatch);
  return brighter;
}

}  // namespace

Bytes unexplained_trailer(const Structure& file) {
  if (file.trailer.empty() || mentions(file, "Container:Directory")) return {};
  const Segment* index = find_index(file);
  if (index == nullptr) return file.trailer.subspan(private_preview_in(file));
  const std::optional<std::vector<Entry>> entries = read_index(file, *index);
  if (!entries) return {};
  std::size_t end = file.image.size();
  for (const Entry& entry : *entries) {
    if (entry.start != 0) end = std::max(end, entry.start + entry.size);
  }
  return file.trailer.subspan(std::min(end - file.image.size(), file.trailer.size()));
}

Rope move_trailer(const Structure& file, std::string& head, std::size_t index_at,
                  std::size_t coded_size, const ImageJob& job) {
  const Segment* index = find_index(file);
  const auto entries = index != nullptr ? read_index(file, *index) : std::nullopt;
  if (index == nullptr) report_unknown_pointers(file, job);
  if (index != nullptr && !entries && !file.trailer.empty())
    job.drop("the way to the images that follow it",
             "they are copied, but their MPF index is damaged");

  const std::size_t first_size = head.size() + coded_size;
  const std::size_t origin = index_at + mpf_origin;
  const auto set = [&](std::size_t at, std::size_t value) {
    if (value > UINT32_MAX) fail("the result is over the 4 GiB that its MPF index can describe");
    head.replace(origin + at, 4, TiffBlock(index->whole.subspan(mpf_origin)).encode(value, 4));
  };
  Rope trailer;
  std::size_t copied = 0;  // Of the old trailer.
  std::size_t parsed = 0;  // The same, so that entries which overlap cost no more than one.
  std::pair<std::size_t, std::size_t> latest{};  // Where the last image started, and now starts.
  for (const Entry& entry : entries.value_or(std::vector<Entry>())) {
    if (entry.start == 0) {
      set(entry.at + 4, first_size);
      continue;
    }
    const std::size_t start = entry.start - file.image.size();
    if (start >= copied) {
      trailer.refer(file.trailer.subspan(copied, start - copied));
      copied = start;
      latest = {start, trailer.size()};
    }
    set(entry.at + 8, first_size + latest.second + (start - latest.first) - origin);
    if (start < parsed) continue;
    const std::optional<Structure> image = image_at(file.trailer.subspan(start));
    parsed = start + (image ? image->image.size() : entry.size);
    if (!image || !is_picture(entry, *image, file)) continue;
    Rope brighter = brighten_picture(*image, job);
    set(entry.at + 4, brighter.size());
    trailer.append(std::move(brighter));
    copied = parsed;
  }
  trailer.refer(file.trailer.subspan(copied));
  return trailer;
}

}  // namespace cudakit::jpeg
