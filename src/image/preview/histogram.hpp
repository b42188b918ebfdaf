#pragma once

#include <array>

#include "image/preview/canvas.hpp"

namespace cudakit::sheet {

/// `shares` are of red, green and blue at each level. What all three cover is grey.
void draw_histogram(Canvas& canvas, Box box, const std::array<std::array<double, 256>, 3>& shares);

}  // namespace cudakit::sheet
