// What people mean by the names in their kernels. Letter case and underscores are ignored.
#pragma once

#include <optional>
#include <string_view>

namespace cudakit::sweep {

enum class Meaning {
  length,   ///< n, count, size
  width,    ///< width, cols, nx
  height,   ///< height, rows, ny
  depth,    ///< depth, nz
  side,     ///< m and k, of square matrices
  threads,  ///< BLOCK_SIZE, THREADS_PER_BLOCK
  block_x,
  block_y,
  block_z,
  tile,  ///< TILE, TILE_WIDTH
};

std::optional<Meaning> meaning_of(std::string_view name);

constexpr bool is_of_the_block(Meaning meaning) {
  return meaning >= Meaning::threads;
}

}  // namespace cudakit::sweep
