// One image in a TIFF: what its samples mean, and how they are stored.
#pragma once

#include "image/formats/tiff/directory.hpp"
#include "image/pixels/pixels.hpp"

namespace cudakit::tiff {

enum class Alpha { none, straight, premultiplied };

/// A segment is a strip or a tile, of all channels or of one.
struct Page {
  const Directory* directory = nullptr;
  ImageShape stored{};  ///< With every channel; for a palette, the one of the indices.
  unsigned depth = 8;
  unsigned photometric = PHOTOMETRIC_RGB;
  Alpha alpha = Alpha::none;
  bool is_reduced = false;
  bool is_mask = false;

  unsigned compression = COMPRESSION_NONE;
  unsigned predictor = PREDICTOR_NONE;
  bool is_tiled = false;
  bool is_planar = false;
  ImageShape segment{};
  std::vector<Bytes> segments{};

  [[nodiscard]] bool has_palette() const { return photometric == PHOTOMETRIC_PALETTE; }
  [[nodiscard]] bool is_lossy() const { return compression == COMPRESSION_JPEG; }
  [[nodiscard]] unsigned colours() const {
    return photometric <= PHOTOMETRIC_MINISBLACK || has_palette() ? 1 : 3;
  }
  /// The channels that are neither colours nor alpha.
  [[nodiscard]] unsigned other_channels() const {
    return stored.channels - colours() - (alpha == Alpha::none ? 0 : 1);
  }

  [[nodiscard]] unsigned offsets_tag() const;
  [[nodiscard]] unsigned sizes_tag() const;

  [[nodiscard]] std::size_t segments_across() const;
  [[nodiscard]] std::size_t segments_in_plane() const;
  [[nodiscard]] std::size_t segment_row_bytes() const;
  /// The last strip may be short, but a tile is always whole.
  [[nodiscard]] std::uint32_t rows_of_segment(std::size_t index) const;
  [[nodiscard]] std::size_t bytes_of_segment(std::size_t index) const {
    return segment_row_bytes() * rows_of_segment(index);
  }
};

/// Refuses the kinds that cannot be brightened, and sizes that the data could not fill.
Page read_page(const Directory& directory, Bytes file);

}  // namespace cudakit::tiff
