// What the host works out for the shadows stage, and uses itself to forecast that stage.
#pragma once

#include <memory>
#include <vector>

#include "core/transfer_curve.hpp"
#include "image/pixels/pixels.hpp"
#include "pixel/shadows.hpp"

namespace cudakit {

/// From samples to light and back, in float. The way back includes a gamma.
class LightTables {
 public:
  LightTables(const TransferCurve& its_curve, unsigned depth, double gamma);

  [[nodiscard]] float signal(float light) const {
    return pixel::SignalTable{pieces->data()}(pixel::SignalTable::in_range(light));
  }

  const TransferCurve& curve;
  std::vector<float> lights;  ///< For each value that a sample's bytes can hold.
  std::shared_ptr<const std::vector<pixel::SignalTable::Piece>> pieces;
};

/// Near so many stops, the darker side of an edge catches up with the brighter.
constexpr double most_shadows = 8;

/// 2^stops, held to what a float can multiply and divide by.
float gain_of(double stops);

/// A coarse grid over an image.
template <class Cell>
struct Grid {
  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<Cell> cells = std::vector<Cell>(width * height);

  Cell& at(std::size_t x, std::size_t y) { return cells[y * width + x]; }
  [[nodiscard]] const Cell& at(std::size_t x, std::size_t y) const { return cells[y * width + x]; }
};

/// Calls add(cell, colour) for each pixel that is not transparent, with the cell that it lies in.
template <class Cell, class Add>
void gather(const Pixels& image, Grid<Cell>& grid, const Add& add) {
  const ImageShape shape = image.shape;
  std::vector<std::size_t> ends(grid.width);
  for (std::size_t k = 0; k < grid.width; ++k)
    ends[k] = divide_up((k + 1) * shape.width, grid.width);
  image.with_colours([&](const auto& colours) {
    for (std::size_t y = 0; y < shape.height; ++y) {
      Cell* const row = &grid.at(0, y * grid.height / shape.height);
      for (std::size_t k = 0, x = 0; k < ends.size(); ++k) {
        Cell cell = row[k];  // A copy stays in registers.
        for (const std::size_t end = ends[k]; x < end; ++x) {
          if (!colours.is_hidden(x, y)) add(cell, colours.colour(x, y));
        }
        row[k] = cell;
      }
    }
  });
}

/// A cell for each 4x4 pixels of a miniature: 64 along an image's longer side.
template <class Cell>
Grid<Cell> blocks_of(const Pixels& miniature) {
  return {divide_up(miniature.shape.width, 4), divide_up(miniature.shape.height, 4)};
}

/// A weight, and two sums.
struct Moments {
  float count = 0;
  float first = 0;
  float second = 0;

  void add(const Moments& other) {
    count += other.count;
    first += other.first;
    second += other.second;
  }
};

/// Over a square about each cell, whose side is a twelfth of the grid's longer one.
Grid<Moments> box_sums(const Grid<Moments>& grid);

using Surroundings = Grid<pixel::Surrounding>;

/// Fits the guided filter to an image's miniature, as that exposure leaves it.
Surroundings fit_surroundings(const Pixels& miniature, const LightTables& light, double exposure);

}  // namespace cudakit
