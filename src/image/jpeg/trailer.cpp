#include "image/jpeg/trailer.hpp"

#include <algorithm>

#include "image/tiff_block.hpp"

namespace cudakit::jpeg {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view mpf_label = "MPF\0"sv;
constexpr std::size_t mpf_origin = 8;  ///< In its segment, where offsets count from.

/// The Multi-Picture Format's list of images: a TIFF directory, in either byte order.
class PictureIndex {
 public:
  explicit PictureIndex(std::span<std::uint8_t> tiff) : bytes_(tiff), tiff_(tiff) {}

  /// Origins are in the file; sizes are the first image's. False, with no change, if the list is
  /// malformed or points outside the trailer.
  bool update(const Structure& file, std::size_t old_origin, std::size_t new_origin,
              std::size_t new_size) {
    constexpr unsigned entries_tag = 0xb002;
    const auto entries = tiff_.find(tiff_.first_directory(), entries_tag);
    if (!entries || !tiff_.holds(entries->value, entries->count)) return false;
    std::vector<std::pair<std::size_t, std::uint64_t>> changes;
    // Each is 16 bytes: attributes, size, offset, and two links.
    for (std::size_t entry = entries->value; entry + 16 <= entries->value + entries->count;
         entry += 16) {
      const std::size_t old_start = old_origin + tiff_.read(entry + 8, 4);
      if (old_start == old_origin) {
        changes.emplace_back(entry + 4, new_size);
      } else if (old_start >= file.image.size() &&
                 old_start < file.image.size() + file.trailer.size()) {
        changes.emplace_back(entry + 8, old_start - file.image.size() + new_size - new_origin);
      } else {
        return false;
      }
    }
    if (new_size + file.trailer.size() > UINT32_MAX) return false;
    for (const auto& [at, value] : changes) std::ranges::copy(tiff_.encode(value, 4), &bytes_[at]);
    return true;
  }

 private:
  std::span<std::uint8_t> bytes_;
  TiffBlock tiff_;
};

/// For a trailer that no MPF index describes.
std::string find_unknown_pointer(const Structure& file) {
  const std::string_view trailer = text_of(file.trailer);
  if (trailer.size() >= 12 && trailer.substr(trailer.size() - 12).starts_with("AXS")) {
    return "its AFCP trailer holds offsets from the start of the file";
  }
  const std::size_t start = trailer.find_first_not_of("\0\xff"sv);
  const bool holds_jpeg = start != std::string_view::npos && start > 0 &&
                          trailer.substr(start - 1).starts_with("\xff\xd8\xff");
  const bool found_from_the_end = std::ranges::any_of(file.metadata, [](const Segment& segment) {
    return text_of(segment.data()).find("Container:Directory") != std::string_view::npos;
  });
  if (holds_jpeg && !found_from_the_end && !file.exif().empty()) {
    return "a second image follows it, which only the camera's private EXIF data can point to";
  }
  return "";
}

}  // namespace

MovedMetadata move_metadata(const Structure& file, std::string_view new_exif,
                            std::size_t coded_size) {
  MovedMetadata moved;
  const Segment* index = nullptr;
  std::size_t index_at = 0;
  for (const Segment& segment : file.metadata) {
    if (index == nullptr && segment.is(app2, mpf_label)) {
      index = &segment;
      index_at = moved.segments.size();
    }
    if (!new_exif.empty() && segment.is_exif()) {
      moved.segments += format_metadata(std::string(std::exchange(new_exif, {})), "");
    } else {
      moved.segments += text_of(segment.whole);
    }
  }
  if (index == nullptr) {
    moved.problem = find_unknown_pointer(file);
    return moved;
  }
  const std::span copy(reinterpret_cast<std::uint8_t*>(&moved.segments[index_at]),
                       index->whole.size());
  const bool updated =
      PictureIndex(copy.subspan(mpf_origin))
          .update(file,
                  static_cast<std::size_t>(index->whole.data() - file.image.data()) + mpf_origin,
                  start_of_image.size() + index_at + mpf_origin,
                  start_of_image.size() + moved.segments.size() + coded_size);
  if (!updated && !file.trailer.empty())
    moved.problem = "its MPF index of the images that follow it is damaged";
  return moved;
}

}  // namespace cudakit::jpeg
