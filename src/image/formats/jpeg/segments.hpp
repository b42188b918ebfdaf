// A JPEG file's outer structure: marker segments, scans, and whatever follows the image.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "cudakit/image.hpp"
#include "image/metadata/metadata.hpp"

namespace cudakit::jpeg {

constexpr std::string_view start_of_image = "\xff\xd8";
constexpr std::string_view end_of_image = "\xff\xd9";
constexpr std::uint8_t start_of_scan = 0xda;
constexpr std::uint8_t restart_segment = 0xdd;
constexpr std::uint8_t app1 = 0xe1;
constexpr std::uint8_t app2 = 0xe2;
constexpr std::uint8_t app13 = 0xed;
constexpr std::uint8_t comment = 0xfe;
constexpr std::string_view exif_label{"Exif\0\0", 6};

// EXIF has one segment, and a profile up to 255; each starts with a length and a label.
constexpr std::size_t largest_exif = 0xffff - 8;
constexpr std::size_t icc_part = 0xffff - 16;
constexpr std::size_t largest_icc_profile = 255 * icc_part;

bool is_frame_header(std::uint8_t marker);
/// The offset of the next marker that starts a segment or ends the image; else the file's size.
std::size_t next_marker(Bytes file, std::size_t at);
/// Without the fill bytes, or the needless last restart marker, that some writers add.
Bytes without_scan_tail(Bytes scan);
std::string format_segment(std::uint8_t marker, const std::string& data);

/// Cameras leave a few stray bytes in a file. More than these may be some program's own data.
constexpr std::size_t most_stray_bytes = 64;
std::size_t count_unless_padding(Bytes bytes);

/// A view of an APPn or COM segment in its file.
struct Segment {
  Bytes whole;

  [[nodiscard]] Bytes data() const { return whole.subspan(4); }
  [[nodiscard]] bool is(std::uint8_t marker, std::string_view label) const {
    return whole[1] == marker && text_of(data()).starts_with(label);
  }
  [[nodiscard]] bool is_exif() const { return is(app1, exif_label); }
};

/// The profile, and the segments that say how the colours are coded.
bool describes_colours(const Segment& segment);
/// Empty for those and for EXIF, which a conversion carries over.
std::string name_of(const Segment& segment);

/// Views of a file, which must outlive it.
struct Structure {
  std::vector<Segment> metadata;
  std::vector<Bytes> coding;  ///< The other segments, up to the first scan's coded data.
  ImageShape shape;
  unsigned scans = 0;
  std::size_t frame_header_at = 0;  ///< The SOF marker's offset.
  std::size_t first_scan_at = 0;    ///< The offset of the first scan's coded data.
  Bytes image;                      ///< From SOI to EOI.
  Bytes trailer;
  bool lacks_end = false;       ///< There is no EOI, so the last scan may be cut.
  std::size_t stray_bytes = 0;  ///< Between the segments before the first scan, but for padding.

  /// Fails on a file that is cut outside a scan, or claims more pixels than it could hold.
  explicit Structure(Bytes file);

  [[nodiscard]] std::string exif() const;
  [[nodiscard]] std::string icc_profile() const;
  [[nodiscard]] std::optional<Resolution> resolution() const;
  /// The names of the rest of the metadata.
  [[nodiscard]] std::vector<std::string> other_metadata() const;
};

/// The segments that carry these. One that is too large is left out.
std::string format_metadata(const std::string& exif, const std::string& icc_profile);

}  // namespace cudakit::jpeg
