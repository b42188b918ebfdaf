// Deflate for filtered image rows, several times as fast as a general deflater at about its size.
#pragma once

#include "base/buffer.hpp"

namespace cudakit::cpu {

struct FilteredBand {
  /// The deflater reads this far before and after the bytes, and ignores what it finds.
  static constexpr std::size_t margin = 128;

  Bytes bytes;  ///< At least one, and under 2 GiB.
  unsigned pixel_bytes;
  unsigned row_bytes;  ///< With the filter's byte.
  bool is_last;
};

constexpr std::size_t deflate_bound(std::size_t size) {
  return 2 * size + 1024;
}

/// Writes deflate blocks that end on a byte and refer to nothing before them, and returns their
/// size.
std::size_t deflate_band(const FilteredBand& band, std::uint8_t* out);

}  // namespace cudakit::cpu
