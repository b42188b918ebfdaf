#include "pixel/denoise.hpp"

#include "image/pixels/edit.hpp"
#include "image/pixels/reference.hpp"

namespace cudakit::pixel {
namespace {

/// Brightness, and two colour differences.
using Opponents = std::array<double, 3>;

/// In samples. Less noise than the least here changes nothing either.
double noise_of(const Edit& edit, unsigned max_sample) {
  return std::max(edit.adjustment.denoise * max_sample / 255, 0.01);
}

Opponents opponents_at(const Pixels& image, std::size_t x, std::size_t y) {
  const auto [red, green, blue] = image.colour(x, y);
  return {(1.0 * red + green + blue) / 3, (1.0 * red - blue) / 4, (red - 2.0 * green + blue) / 8};
}

/// One pass, at one pixel, over the values that value_at(x, y) gives.
template <class ValueAt>
Opponents filtered(const Pixels& image, std::size_t x, std::size_t y, std::size_t spacing,
                   double reach, const ValueAt& value_at) {
  const Opponents centre = value_at(x, y);
  Opponents sum{};
  double weights = 0;
  for (const std::size_t down : {y - spacing, y, y + spacing}) {
    for (const std::size_t across : {x - spacing, x, x + spacing}) {
      // A place before the first wraps round to one far past the last.
      if (across >= image.shape.width || down >= image.shape.height) continue;
      if (image.is_hidden(across, down)) continue;
      const Opponents other = value_at(across, down);
      double squared = 0;
      for (unsigned c = 0; c < 3; ++c) squared += (other[c] - centre[c]) * (other[c] - centre[c]);
      const double nearness = std::max(1 - squared / (reach * reach), 0.0);
      weights += nearness * nearness;
      for (unsigned c = 0; c < 3; ++c) sum[c] += nearness * nearness * other[c];
    }
  }
  for (double& each : sum) each /= weights;
  return sum;
}

}  // namespace

bool Denoise::plan(const Edit& edit, Step& step) {
  step.set(Settings{static_cast<float>(first_reach * noise_of(edit, step.task.in.max_sample()))});
  return edit.adjustment.denoise != 0;
}

std::string Denoise::check(const Edit& edit, const Pixels& in, const Pixels& out) {
  const double noise = noise_of(edit, in.max_sample());
  const double error = 0.01 + 4e-6 * in.max_sample();
  const auto original = [&](std::size_t x, std::size_t y) { return opponents_at(in, x, y); };
  // The second pass reads five rows of the first.
  Grid<Opponents> recent{in.shape.width, 5};
  const auto first_pass = [&](std::size_t x, std::size_t y) { return recent.at(x, y % 5); };
  std::size_t rows_done = 0;
  return find_unexpected(out, [&](std::size_t x, std::size_t y) {
    for (; rows_done < std::min<std::size_t>(y + 3, in.shape.height); ++rows_done) {
      for (std::size_t k = 0; k < in.shape.width; ++k) {
        if (!in.is_hidden(k, rows_done))
          recent.at(k, rows_done % 5) =
              filtered(in, k, rows_done, 1, first_reach * noise, original);
      }
    }
    auto pixel = the_same_as(in, x, y);
    if (in.is_hidden(x, y)) return pixel;
    const auto [smooth, warmth, tint] = filtered(in, x, y, 2, second_reach * noise, first_pass);
    const double brightness = std::lerp(smooth, original(x, y)[0], double{grain_kept});
    const Opponents colour{brightness + 4 * tint / 3 + 2 * warmth, brightness - 8 * tint / 3,
                           brightness + 4 * tint / 3 - 2 * warmth};
    for (unsigned c = 0; c < colour_channels(in.shape.channels); ++c)
      pixel[c] = {colour[c] - error, colour[c] + error};
    return pixel;
  });
}

}  // namespace cudakit::pixel
