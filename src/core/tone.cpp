#include "core/tone.hpp"

#include <algorithm>
#include <cmath>

#include "core/transfer_curve.hpp"

namespace cudakit {

ToneTable::ToneTable(const Adjustment& adjustment, unsigned depth, const TransferCurve* curve) {
  if (curve == nullptr) curve = &TransferCurve::srgb();
  const unsigned max = (1U << depth) - 1;
  if (depth <= 8) {
    narrow_.resize(1 << 8);
  } else {
    wide_.resize(1 << 16);
  }
  const SampleLights* lights = has_stops(adjustment) ? &curve->lights(depth) : nullptr;
  const double exposure_gain = std::pow(2.0, adjustment.exposure);
  const double lift_gain = std::pow(2.0, adjustment.lift);
  for (unsigned sample = 0; sample <= max; ++sample) {
    double value = sample;
    bool was_held = false;
    if (lights != nullptr) {
      double light = lights->of[sample] * exposure_gain;
      was_held = adjustment.lift != 0 && light >= lights->limits[max];
      if (adjustment.lift != 0) light = lifted(std::min(light, 1.0), lift_gain);
      value = curve->signal(light) * max;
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
