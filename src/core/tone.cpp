#include "core/tone.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

namespace cudakit {
namespace {

double srgb_to_linear(double encoded) {
  return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

double linear_to_srgb(double linear) {
  return linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

}  // namespace

const SampleLights& lights_of(unsigned depth) {
  static std::array<SampleLights, 17> all;
  static std::array<std::once_flag, 17> made;
  std::call_once(made.at(depth), [depth] {
    const unsigned max = (1U << depth) - 1;
    for (unsigned sample = 0; sample <= max; ++sample) {
      all[depth].of.push_back(srgb_to_linear(1.0 * sample / max));
      all[depth].limits.push_back(srgb_to_linear((sample + 0.5) / max));
    }
  });
  return all[depth];
}

ToneTable::ToneTable(const Adjustment& adjustment, unsigned depth) {
  const unsigned max = (1U << depth) - 1;
  if (depth <= 8) {
    narrow_.resize(1 << 8);
  } else {
    wide_.resize(1 << 16);
  }
  const SampleLights* lights = has_stops(adjustment) ? &lights_of(depth) : nullptr;
  const double exposure_gain = std::pow(2.0, adjustment.exposure);
  const double lift_gain = std::pow(2.0, adjustment.lift);
  for (unsigned sample = 0; sample <= max; ++sample) {
    double value = sample;
    bool was_held = false;
    if (lights != nullptr) {
      double light = lights->of[sample] * exposure_gain;
      was_held = adjustment.lift != 0 && light >= lights->limits[max];
      if (adjustment.lift != 0) light = lifted(std::min(light, 1.0), lift_gain);
      value = linear_to_srgb(light) * max;
    }
    if (adjustment.gamma != 1) value = max * std::pow(value / max, 1 / adjustment.gamma);
    // An extreme gamma can reach infinity, and that times zero is not a number.
    const double scaled = adjustment.factor == 0 ? 0 : value * adjustment.factor;
    value = std::floor(scaled + adjustment.offset * max / 255 + 0.5);
    if (value < 0) kept_.first = sample + 1;
    if (value <= max && !was_held) kept_.end = sample + 1;
    const double clamped = std::clamp<double>(value, 0, max);
    if (depth <= 8) {
      narrow_[sample] = static_cast<std::uint8_t>(clamped);
    } else {
      wide_[sample] = static_cast<std::uint16_t>(clamped);
    }
  }
}

}  // namespace cudakit
