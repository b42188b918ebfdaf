// An array that is reduced along some axes, cut up to fit the cache. A *line* is the values behind
// one result. A *tile* is some consecutive lines, and a *block* is a stretch of each of a tile's
// lines.
#pragma once

#include "array/io/source.hpp"

namespace cudakit {

/// Whether each axis is one of those given, which count from the end if negative. `name` is for an
/// error.
std::vector<bool> reduced_axes(const std::vector<int>& axes, const Shape& shape,
                               const std::string& name);
Shape without_axes(const Shape& shape, const std::vector<bool>& reduced);

class Tiling {
 public:
  /// Consecutive lines, or consecutive places in a line.
  struct Range {
    std::uint64_t first = 0;
    std::size_t count = 1;
  };

  struct Block {
    Range lines;
    Range places;
  };

  /// How a block lies in memory.
  enum class Order { line_by_line, side_by_side };

  /// Of an array in C order that is not empty.
  Tiling(const Shape& shape, const std::vector<bool>& reduced, std::size_t block_elements,
         std::size_t most_lines);

  [[nodiscard]] std::uint64_t tiles() const { return pieces(false); }
  [[nodiscard]] std::uint64_t blocks_in_a_tile() const { return pieces(true); }
  [[nodiscard]] Range lines_of(std::uint64_t tile) const { return range_of(false, tile); }
  [[nodiscard]] Range places_of(std::uint64_t block) const { return range_of(true, block); }
  [[nodiscard]] std::uint64_t line_length() const { return total(true); }
  /// How many lines lie side by side in the file.
  [[nodiscard]] std::uint64_t neighbours() const {
    return axes_[0].is_reduced ? 1 : axes_[0].length;
  }

  /// Each buffer has room for the block. Returns the one that it ends up in.
  std::uint8_t* read(Source& source, const Block& block, Order order, std::uint8_t* buffer,
                     std::uint8_t* other) const;

 private:
  /// Neighbours that are both reduced, or both not, are one.
  struct Axis {
    bool is_reduced;
    std::uint64_t length;
    std::uint64_t step;      ///< In the array.
    std::uint64_t own_step;  ///< Among the lines, or in a line.
    std::uint64_t extent;    ///< In a block.
  };

  [[nodiscard]] std::uint64_t total(bool reduced) const;
  [[nodiscard]] std::uint64_t pieces(bool reduced) const;
  [[nodiscard]] Range range_of(bool reduced, std::uint64_t piece) const;

  std::vector<Axis> axes_;  ///< The innermost first.
};

}  // namespace cudakit
