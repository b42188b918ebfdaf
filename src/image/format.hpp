// The table of image formats, and the way from an input file's bytes to an output's.
#pragma once

#include <array>
#include <string_view>

#include "base/rope.hpp"
#include "image/job.hpp"

namespace cudakit {

/// What a header claims.
struct ImageInfo {
  ImageShape shape{};
  unsigned depth = 8;
  unsigned working_copies = 2;  ///< How many times `decoded_bytes()` its codec needs.
  bool animated = false;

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

  bool (*recognises)(Bytes file);
  /// Fails if the header claims more than the file could hold. Allocates nothing large.
  ImageInfo (*probe)(Bytes file);
  /// From this format to the same, keeping all else. The result may refer to `file`.
  Rope (*brighten)(Bytes file, const ImageJob& job);
  Picture (*decode)(Bytes file, const ImageJob& job);
  Rope (*encode)(Picture picture, const ImageJob& job);
};

extern const ImageFormat png_format;
extern const ImageFormat jpeg_format;
extern const ImageFormat pnm_format;
extern const ImageFormat bmp_format;
extern const ImageFormat tga_format;

std::span<const ImageFormat* const> image_formats();

/// By the extension; null if that is no format's.
const ImageFormat* format_named_by(std::string_view path);

/// By the contents. Fails if they are no format's.
const ImageFormat& format_of(Bytes file);

/// The header's claims, held to `max_pixels`.
ImageInfo probe_image(Bytes file, std::uint64_t max_pixels);

/// Brightens a file that has been probed. A null `target` keeps its format.
Rope transcode(Bytes file, const ImageFormat* target, const ImageJob& job);

}  // namespace cudakit
