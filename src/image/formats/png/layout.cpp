#include "image/formats/png/layout.hpp"

#include <array>
#include <span>

#include "core/host_device.hpp"

namespace cudakit::png {
namespace {

constexpr std::array<Pass, 1> whole{};
constexpr std::array<Pass, 7> adam7{{{0, 0, 8, 8},
                                     {4, 0, 8, 8},
                                     {0, 4, 4, 8},
                                     {2, 0, 4, 4},
                                     {0, 2, 2, 4},
                                     {1, 0, 2, 2},
                                     {0, 1, 1, 2}}};

}  // namespace

std::vector<Pass> Layout::passes() const {
  std::vector<Pass> filled;
  std::size_t bytes = 0;
  std::size_t rows = 0;
  for (Pass pass : interlaced ? std::span<const Pass>(adam7) : whole) {
    if (shape.width <= pass.first_x || shape.height <= pass.first_y) continue;
    pass.width = divide_up(shape.width - pass.first_x, pass.step_x);
    pass.height = divide_up(shape.height - pass.first_y, pass.step_y);
    pass.row_bytes = divide_up(pass.width * shape.channels * depth, 8);
    pass.packed_start = bytes;
    pass.filtered_start = bytes + rows;
    bytes += pass.height * pass.row_bytes;
    rows += pass.height;
    filled.push_back(pass);
  }
  return filled;
}

std::size_t Layout::packed_size() const {
  const Pass last = passes().back();
  return last.packed_start + last.height * last.row_bytes;
}

std::size_t Layout::filtered_size() const {
  const Pass last = passes().back();
  return last.filtered_start + last.height * (last.row_bytes + 1);
}

}  // namespace cudakit::png
