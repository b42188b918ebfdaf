#include "image/pixels/light.hpp"

#include <cmath>

namespace cudakit {
namespace {

using Pieces = std::vector<pixel::SignalTable::Piece>;

std::shared_ptr<const Pieces> tabulate_signal(const TransferCurve& curve, double gamma) {
  using pixel::SignalTable;
  const auto light_at = [](unsigned k) -> double {
    return reinterpret_bits<float>((SignalTable::first_index + k) << 16);
  };
  const auto signal_at = [&](unsigned k) {
    return k == 0 ? 0 : std::pow(curve.signal(light_at(k)), 1 / gamma);
  };
  Pieces pieces;
  double below = 0;
  for (unsigned k = 0; k + 1 < SignalTable::size; ++k) {
    const double above = signal_at(k + 1);
    const double slope = (above - below) / (light_at(k + 1) - light_at(k));
    pieces.push_back({static_cast<float>(below - slope * light_at(k)), static_cast<float>(slope)});
    below = above;
  }
  pieces.front() = {0, 0};
  pieces.push_back({1, 0});
  return std::make_shared<const Pieces>(std::move(pieces));
}

/// Sums each column over `radius` cells either way, and transposes. Twice over, that is a box
/// filter.
Grid<Moments> summed_down(const Grid<Moments>& grid, std::size_t radius) {
  Grid<Moments> sums{grid.height, grid.width};
  std::vector<Moments> row;
  for (std::size_t y = 0; y < grid.height; ++y) {
    row.assign(grid.width, {});
    for (std::size_t k = y - std::min(y, radius); k < std::min(y + radius + 1, grid.height); ++k) {
      for (std::size_t x = 0; x < grid.width; ++x) row[x].add(grid.at(x, k));
    }
    for (std::size_t x = 0; x < grid.width; ++x) sums.at(y, x) = row[x];
  }
  return sums;
}

}  // namespace

LightTables::LightTables(const TransferCurve& its_curve, unsigned depth, double gamma)
    : curve(its_curve), lights(depth > 8 ? 1 << 16 : 1 << 8, 1) {
  std::ranges::transform(curve.lights(depth).of, lights.begin(), [](double light) {
    return light < 0x1p-60 ? 0 : static_cast<float>(std::min(light, 1.0));
  });
  if (&curve != &TransferCurve::srgb() || gamma != 1) {
    pieces = tabulate_signal(curve, gamma);
    return;
  }
  static const auto of_srgb = tabulate_signal(curve, 1);
  pieces = of_srgb;
}

Grid<Moments> box_sums(const Grid<Moments>& grid) {
  const std::size_t radius = divide_up(std::max(grid.width, grid.height), 32);
  return summed_down(summed_down(grid, radius), radius);
}

float gain_of(double stops) {
  return static_cast<float>(std::exp2(std::clamp(stops, -30.0, 30.0)));
}

// The guided filter (He, Sun and Tang, 2010), with the image as its own guide. In each window the
// surroundings are slope * guide + level. A window whose variance is far below `edge_variance` is
// flat, with a slope of 0, so its texture is lifted as one and keeps its contrast. A window on a
// strong edge has a slope near 1. The variances are squared, unlike in the paper, or that slope
// would fall short by enough to leave a halo. Each cell takes the mean of the windows that it lies
// in.
Surroundings fit_surroundings(const Pixels& miniature, const LightTables& light, double exposure) {
  constexpr float edge_variance = 0.012F;
  const float gain = gain_of(exposure);
  auto grid = blocks_of<Moments>(miniature);
  std::vector<Moments> of_largest;
  for (const float each : light.lights) {
    const float exposed = std::min(each * gain, 1.0F);
    of_largest.push_back({1, std::sqrt(exposed), exposed});
  }
  gather(miniature, grid, [&](Moments& cell, std::array<unsigned, 3> colour) {
    cell.add(of_largest[std::max({colour[0], colour[1], colour[2]})]);
  });
  grid = box_sums(grid);
  for (Moments& window : grid.cells) {
    if (window.count == 0) continue;
    const float mean = window.first / window.count;
    const float variance = std::max(window.second / window.count - mean * mean, 0.0F);
    const float slope = variance * variance / (variance * variance + edge_variance * edge_variance);
    window = {1, slope, (1 - slope) * mean};
  }
  grid = box_sums(grid);
  Surroundings map{grid.width, grid.height};
  std::ranges::transform(grid.cells, map.cells.begin(), [](const Moments& sum) {
    return sum.count == 0 ? pixel::Surrounding{1, 0}
                          : pixel::Surrounding{sum.first / sum.count, sum.second / sum.count};
  });
  return map;
}

}  // namespace cudakit
