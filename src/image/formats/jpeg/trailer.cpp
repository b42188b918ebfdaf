#include "image/formats/jpeg/trailer.hpp"

#include <algorithm>

#include "base/text/text.hpp"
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

/// In the order of the file. Nothing if the index is malformed, or points before the trailer or
/// past `end`.
std::optional<std::vector<Entry>> read_index(const Structure& file, const Segment& index,
                                             std::size_t end) {
  constexpr unsigned entries_tag = 0xb002;
  const TiffBlock tiff(index.whole.subspan(mpf_origin));
  const auto origin = static_cast<std::size_t>(index.whole.data() - file.image.data()) + mpf_origin;
  const auto list = tiff.find(tiff.first_directory(), entries_tag);
  if (!list || !tiff.holds(list->value, list->count)) return std::nullopt;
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

std::optional<std::vector<Entry>> read_index(const Structure& file) {
  const Segment* index = find_index(file);
  if (index == nullptr) return std::nullopt;
  return read_index(file, *index, file.image.size() + file.trailer.size());
}

std::size_t end_of(const std::vector<Entry>& entries) {
  std::size_t end = 0;
  for (const Entry& entry : entries) {
    if (entry.start != 0) end = std::max(end, entry.start + entry.size);
  }
  return end;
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

}  // namespace

Bytes unexplained_trailer(const Structure& file) {
  if (file.trailer.empty() || mentions(file, "Container:Directory")) return {};
  if (find_index(file) == nullptr) return file.trailer.subspan(private_preview_in(file));
  const std::optional<std::vector<Entry>> entries = read_index(file);
  if (!entries) return {};
  const std::size_t end = std::max(end_of(*entries), file.image.size());
  return file.trailer.subspan(std::min(end - file.image.size(), file.trailer.size()));
}

std::size_t end_of_indexed_images(const Structure& file) {
  const Segment* index = find_index(file);
  const auto entries = index != nullptr ? read_index(file, *index, SIZE_MAX) : std::nullopt;
  return entries ? end_of(*entries) : 0;
}

std::string name_trailer(const Structure& file) {
  std::vector<std::string> names;
  for (const auto& [sign, name] : {std::pair{"hdrgm:"sv, "gain map"},
                                   {"iso:ts:21496"sv, "gain map"},
                                   {"MotionPhoto"sv, "video"},
                                   {"MicroVideo"sv, "video"}}) {
    if (mentions(file, sign) && std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  if (!names.empty())
    return fmt::format("its {}, and all else after the image", join(names, " and "));
  return has_sound_index(file) ? "the gain maps or previews that its MPF index lists"
                               : "the data after the image";
}

bool has_sound_index(const Structure& file) {
  return read_index(file).has_value();
}

bool has_other_data(const Structure& file) {
  std::size_t other = count_unless_padding(file.trailer);
  std::size_t parsed = 0;
  for (const Entry& entry : read_index(file).value_or(std::vector<Entry>())) {
    if (entry.start < file.image.size() + parsed) continue;
    const std::optional<Structure> image =
        image_at(file.trailer.subspan(entry.start - file.image.size()));
    if (!image) return true;
    other -= count_unless_padding(image->image);
    parsed = entry.start - file.image.size() + image->image.size();
  }
  return other > 0;
}

void report_broken_pointers(const Structure& file, const ImageJob& job) {
  const std::string_view trailer = text_of(file.trailer);
  if (find_index(file) != nullptr) {
    if (!trailer.empty() && !read_index(file))
      job.drop("the way to the images that follow it",
               "they are copied, but their MPF index is damaged");
    return;
  }
  if (trailer.size() >= 12 && trailer.substr(trailer.size() - 12).starts_with("AXS"))
    job.drop("the way to its AFCP trailer",
             "the data is copied, but its offsets cannot be corrected");
  if (!mentions(file, "Container:Directory") && private_preview_in(file) > 0)
    job.drop("the way to its preview", "the data is copied, but only the maker note points to it");
}

Rope move_trailer(const Structure& file, std::string& head, std::size_t index_at,
                  std::size_t coded_size, const TrailerChanges& changes) {
  const std::size_t first_size = head.size() + coded_size;
  const std::size_t origin = index_at + mpf_origin;
  const auto set = [&](std::size_t at, std::size_t value) {
    if (value > UINT32_MAX) fail("the result is over the 4 GiB that its MPF index can describe");
    head.replace(origin + at, 4, TiffBlock(bytes_of(head).subspan(origin)).encode(value, 4));
  };
  Rope trailer;
  std::size_t copied = 0;  // Of the old trailer.
  const auto copy_up_to = [&](std::size_t end) {
    if (changes.keeps_other_data) trailer.refer(file.trailer.first(end).subspan(copied));
    copied = end;
  };
  std::size_t parsed = 0;  // The same, so that entries which overlap cost no more than one.
  std::pair<std::size_t, std::size_t> latest{};  // Where the last image started, and now starts.
  for (const Entry& entry : read_index(file).value_or(std::vector<Entry>())) {
    if (entry.start == 0) {
      set(entry.at + 4, first_size);
      continue;
    }
    const std::size_t start = entry.start - file.image.size();
    if (start >= copied) {
      copy_up_to(start);
      latest = {start, trailer.size()};
    }
    set(entry.at + 8, first_size + latest.second + (start - latest.first) - origin);
    if (start < parsed) continue;
    const std::optional<Structure> image = image_at(file.trailer.subspan(start));
    parsed = start + (image ? image->image.size() : entry.size);
    std::optional<Rope> anew =
        image ? changes.redo(*image, is_picture(entry, *image, file)) : std::nullopt;
    if (anew || !changes.keeps_other_data) set(entry.at + 4, anew ? anew->size() : 0);
    if (!anew) continue;
    trailer.append(std::move(*anew));
    copied = parsed;
  }
  copy_up_to(file.trailer.size());
  return trailer;
}

}  // namespace cudakit::jpeg
