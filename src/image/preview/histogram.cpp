#include "image/preview/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace cudakit::sheet {
namespace {

constexpr std::array<Colour, 3> channel_colours{
    {{0xf0, 0x4e, 0x4e}, {0x35, 0xb5, 0x6a}, {0x3f, 0x83, 0xf0}}};
constexpr Colour common_colour{0x9a, 0x9e, 0xa6};
constexpr Colour axis_colour{0xc4, 0xc7, 0xcc};
constexpr double channel_opacity = 0.55;
/// Several to a pixel, so that steep slopes are smooth too.
constexpr int strips = 4;

using Curve = std::vector<double>;

/// Smooth enough to close the gaps that brightening leaves between levels.
std::array<Curve, 3> curves_of(const std::array<std::array<double, 256>, 3>& shares, int points) {
  constexpr double blur = 3;
  std::array<Curve, 3> curves;
  for (int point = 0; point < points; ++point) {
    const double centre = 255.0 * point / (points - 1);
    const int last = std::min(255, static_cast<int>(centre + 5 * blur));
    std::array<double, 3> sums{};
    double weights = 0;
    for (int level = std::max(0, static_cast<int>(centre - 5 * blur)); level <= last; ++level) {
      const double weight = std::exp(-0.5 * std::pow((level - centre) / blur, 2));
      for (std::size_t c = 0; c < 3; ++c) sums[c] += weight * shares[c][level];
      weights += weight;
    }
    // The root keeps a few highlights visible beside a mass of shadow.
    for (std::size_t c = 0; c < 3; ++c) curves[c].push_back(std::sqrt(sums[c] / weights));
  }
  return curves;
}

/// A spike at black or white is cut off where it would flatten the rest.
double ceiling_of(const std::array<Curve, 3>& curves) {
  constexpr double lowest = 0.05;
  double peak = 0;
  double inner_peak = 0;
  for (const Curve& curve : curves) {
    const std::ptrdiff_t end_zone = std::ssize(curve) / 20;
    peak = std::max(peak, std::ranges::max(curve));
    inner_peak =
        std::max(inner_peak, *std::max_element(curve.begin() + end_zone, curve.end() - end_zone));
  }
  return std::max(lowest, std::min(peak, 1.3 * inner_peak));
}

}  // namespace

void draw_histogram(Canvas& canvas, Box box, const std::array<std::array<double, 256>, 3>& shares) {
  const std::array<Curve, 3> curves = curves_of(shares, box.width * strips);
  const double scale = box.height / ceiling_of(curves);
  // How much of each pixel lies under each curve.
  std::vector<std::array<double, 3>> covers;
  for (int y = 0; y < box.height; ++y) {
    for (int x = 0; x < box.width; ++x) {
      std::array<double, 3>& cover = covers.emplace_back();
      for (std::size_t c = 0; c < 3; ++c) {
        for (int strip = x * strips; strip < (x + 1) * strips; ++strip)
          cover[c] +=
              std::clamp(curves[c][strip] * scale - (box.height - 1 - y), 0.0, 1.0) / strips;
      }
    }
  }
  const auto common = [&](int x, int y) { return std::ranges::min(covers[y * box.width + x]); };
  for (std::size_t c = 0; c < 3; ++c) {
    canvas.paint(box, channel_colours[c], [&](int x, int y) {
      // Only of what the grey will leave, or a grey image's curve would get a coloured fringe.
      const double grey = common(x, y);
      return grey < 1 ? channel_opacity * (covers[y * box.width + x][c] - grey) / (1 - grey) : 0;
    });
  }
  canvas.paint(box, common_colour, common);
  canvas.fill({box.left, box.bottom(), box.width, 1}, axis_colour);
}

}  // namespace cudakit::sheet
