// The table of image formats, and the way from an input file's bytes to an output's.
#pragma once

#include <array>
#include <string_view>

#include "base/rope.hpp"
#include "image/job.hpp"
#include "image/metadata.hpp"

namespace cudakit {

/// What a header claims.
struct ImageInfo {
  ImageShape shape{};
  unsigned depth = 8;
  unsigned working_copies = 2;  ///< How many times `decoded_bytes()` its codec needs.
  bool animated = false;
  bool lacks_end = false;  ///< Only decoding it shows whether it is whole.

  [[nodiscard]] double pixels() const { return 1.0 * shape.width * shape.height; }
  [[nodiscard]] double decoded_bytes() const {
    return pixels() * shape.channels * (depth > 8 ? 2 : 1);
  }
};

struct ImageFormat {
  std::string_view name;
  std::array<std::string_view, 4> extensions;
  bool holds_alpha = false;
  bool holds_16_bits = false;
  bool holds_metadata = false;
  bool holds_colour = true;
  std::size_t largest_exif = INT32_MAX;
  std::size_t largest_icc_profile = INT32_MAX;

  /// Looks at no more than `recognition_bytes`.
  bool (*recognises)(Bytes file);
  /// Fails if the header claims more than the file could hold. Allocates nothing large.
  ImageInfo (*probe)(Bytes file);
  /// From this format to the same, keeping all else. The result may refer to `file`.
  Rope (*brighten)(Bytes file, const ImageJob& job);
  Picture (*decode)(Bytes file, const ImageJob& job);
  Rope (*encode)(Picture picture, const ImageJob& job);
  Metadata (*read_metadata)(Bytes file);
};

extern const ImageFormat png_format;
extern const ImageFormat jpeg_format;
extern const ImageFormat pnm_format;
extern const ImageFormat bmp_format;
extern const ImageFormat tga_format;
/// PNM under the name .pgm, which promises grey. Only ever a target.
extern const ImageFormat pgm_format;

std::span<const ImageFormat* const> image_formats();

/// By the extension; null if that is no format's.
const ImageFormat* format_named_by(std::string_view path);

constexpr std::size_t recognition_bytes = 4096;

/// By the contents, of which the first `recognition_bytes` are enough. Fails if they are no
/// format's.
const ImageFormat& format_of(Bytes file);

/// The header's claims, held to `max_pixels`.
ImageInfo probe_image(Bytes file, std::uint64_t max_pixels);

/// Brightens a file that has been probed. A null `target` keeps its format.
Rope transcode(Bytes file, const ImageFormat* target, const ImageJob& job);

}  // namespace cudakit
