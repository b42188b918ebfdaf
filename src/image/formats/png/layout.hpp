// Where an image's bytes lie in its uncompressed stream.
#pragma once

#include <cstdint>
#include <vector>

#include "cudakit/image.hpp"

namespace cudakit::png {

/// A set of rows that is filtered together: the whole image, or one of Adam7's seven lattices.
struct Pass {
  std::uint32_t first_x = 0;
  std::uint32_t first_y = 0;
  std::uint32_t step_x = 1;
  std::uint32_t step_y = 1;
  std::size_t width = 0;
  std::size_t height = 0;
  std::size_t row_bytes = 0;
  std::size_t packed_start = 0;    ///< Among the rows of all passes, without their filter bytes.
  std::size_t filtered_start = 0;  ///< And with them.
};

struct Layout {
  ImageShape shape{};  ///< A palette image has one channel: the index.
  unsigned depth = 8;
  bool interlaced = false;

  /// The distance to a byte's left neighbour, for the filters.
  [[nodiscard]] std::size_t pixel_bytes() const { return (shape.channels * depth + 7) / 8; }
  /// Those that have pixels.
  [[nodiscard]] std::vector<Pass> passes() const;
  [[nodiscard]] std::size_t packed_size() const;
  [[nodiscard]] std::size_t filtered_size() const;
};

}  // namespace cudakit::png
