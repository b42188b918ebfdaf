#include "pixel/shadows.hpp"

#include "image/pixels/edit.hpp"
#include "image/pixels/reference.hpp"

namespace cudakit::pixel {
namespace {

/// Far past the point where every sample clips, and far short of overflowing a float.
float held_for_float(double value) {
  return static_cast<float>(std::clamp(value, -1e30, 1e30));
}

/// The map's four cells about a pixel, interpolated.
double surroundings_at(const Surroundings& map, ImageShape shape, std::size_t x, std::size_t y,
                       double guide) {
  const auto place = [](std::size_t pixel, double pixels, std::size_t cells) {
    const auto count = static_cast<double>(cells);
    return std::clamp((static_cast<double>(pixel) + 0.5) * count / pixels - 0.5, 0.0, count - 1);
  };
  const double across = place(x, shape.width, map.width);
  const double down = place(y, shape.height, map.height);
  const auto in_row = [&](double row) {
    const auto at = [&](double column) {
      const auto [slope, level] =
          map.at(static_cast<std::size_t>(column), static_cast<std::size_t>(row));
      return slope * guide + level;
    };
    return std::lerp(at(std::floor(across)), at(std::ceil(across)), across - std::floor(across));
  };
  return std::lerp(in_row(std::floor(down)), in_row(std::ceil(down)), down - std::floor(down));
}

}  // namespace

bool Shadows::plan(const Edit& edit, Step& step) {
  const Adjustment& adjustment = edit.adjustment;
  const View& in = step.task.in;
  if (!shares_gain(adjustment, in.shape.channels)) return false;
  const double max = in.max_sample();
  const float exposure_gain = gain_of(adjustment.exposure);
  Settings settings{
      exposure_gain,
      gain_of(adjustment.lift),
      gain_of(adjustment.shadows / 8) - 1,
      static_cast<float>(edit.light->curve.lights(in.depth).limits.back() / exposure_gain),
      held_for_float(max * adjustment.factor),
      held_for_float(adjustment.offset * max / 255),
      0,
      0};
  step.refer(light_table, edit.light->lights);
  step.refer(signal_table, *edit.light->pieces);
  if (adjustment.shadows != 0) {
    settings.map_width = static_cast<int>(edit.surroundings->width);
    settings.map_height = static_cast<int>(edit.surroundings->height);
    step.refer(map_table, edit.surroundings->cells);
  } else {
    const auto greys = std::make_shared<std::vector<float>>(edit.light->lights.size());
    for (unsigned value = 0; value < greys->size(); ++value)
      (*greys)[value] = static_cast<float>((*edit.greys)[value]);
    step.refer(grey_table, *greys);
    step.storage.push_back(greys);
  }
  step.set(settings);
  return true;
}

std::string Shadows::check(const Edit& edit, const Pixels& in, const Pixels& out) {
  constexpr double error = 1e-4;
  const Adjustment& adjustment = edit.adjustment;
  const TransferCurve& curve = edit.light->curve;
  const std::vector<double>& lights = curve.lights(in.depth).of;
  const double max = in.max_sample();
  const double exposure = gain_of(adjustment.exposure);
  const auto sample_of = [&](double light, double margin) {
    double signal = curve.signal(std::min(light * margin, 1.0));
    if (adjustment.gamma != 1) signal = std::pow(signal, 1 / adjustment.gamma);
    return signal * (1 + (margin - 1) / 100) * max * adjustment.factor +
           adjustment.offset * max / 255;
  };
  return find_unexpected(out, [&](std::size_t x, std::size_t y) {
    const unsigned top_sample = std::ranges::max(in.colour(x, y));
    const double largest = lights[top_sample] * exposure;
    const double held = std::min(largest, 1.0);
    double gain = gain_of(adjustment.lift);
    if (adjustment.shadows != 0) {
      const double around = surroundings_at(*edit.surroundings, in.shape, x, y, std::sqrt(held));
      const double darkness =
          std::clamp((full_light - around) / (full_light - deep_shadow), 0.0, 1.0);
      gain *= std::pow(1 + (std::exp2(adjustment.shadows / 8) - 1) * std::pow(darkness, 3), 8);
    }
    auto pixel = the_same_as(in, x, y);
    for (unsigned c = 0; c < colour_channels(in.shape.channels); ++c) {
      const double own = lights[in.at(x, y, c)] * exposure;
      const double light = own == 0 ? 0 : own / largest * lifted(held, gain);
      pixel[c] = {sample_of(light < 2 * SignalTable::least_light ? 0 : light, 1 - error),
                  sample_of(light, 1 + error)};
      if (adjustment.shadows == 0 && in.at(x, y, c) == top_sample)
        pixel[c].least = pixel[c].most = (*edit.greys)[top_sample];
    }
    return pixel;
  });
}

}  // namespace cudakit::pixel
