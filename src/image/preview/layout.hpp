// Cards in rows of one width, as in a gallery. A row's pictures share a height.
#pragma once

#include <span>
#include <vector>

#include "image/preview/canvas.hpp"

namespace cudakit::sheet {

constexpr int card_padding = 20;
constexpr int card_gap = 24;

/// The room for a pair's pictures, from the corner of the first.
struct Frames {
  Box before;
  Box after;

  [[nodiscard]] Size size() const { return {after.right(), after.bottom()}; }
};

using Row = std::vector<Frames>;

/// Keeps the pictures' order.
std::vector<Row> rows_for(std::span<const Size> shapes);

/// No frame for a picture of this shape is larger, whatever the other pictures are.
Size largest_frame(Size shape, std::size_t pairs);

}  // namespace cudakit::sheet
