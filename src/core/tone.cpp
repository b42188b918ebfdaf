#include "core/tone.hpp"

#include <algorithm>
#include <cmath>

namespace cudakit {
namespace {

double srgb_to_linear(double encoded) {
  return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

double linear_to_srgb(double linear) {
  return linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

double unclamped(double value, double max, const Adjustment& adjustment) {
  if (adjustment.exposure != 0) {
    value = linear_to_srgb(srgb_to_linear(value / max) * std::pow(2.0, adjustment.exposure)) * max;
  }
  if (adjustment.gamma != 1) value = max * std::pow(value / max, 1 / adjustment.gamma);
  // An extreme gamma can reach infinity, and that times zero is not a number.
  const double scaled = adjustment.factor == 0 ? 0 : value * adjustment.factor;
  return std::floor(scaled + adjustment.offset * max / 255 + 0.5);
}

}  // namespace

ToneTable::ToneTable(const Adjustment& adjustment, unsigned depth) {
  const unsigned max = (1U << depth) - 1;
  if (depth <= 8) {
    narrow_.resize(1 << 8);
  } else {
    wide_.resize(1 << 16);
  }
  for (unsigned sample = 0; sample <= max; ++sample) {
    const double value = unclamped(sample, max, adjustment);
    if (value < 0) kept_.first = sample + 1;
    if (value <= max) kept_.end = sample + 1;
    const double clamped = std::clamp<double>(value, 0, max);
    if (depth <= 8) {
      narrow_[sample] = static_cast<std::uint8_t>(clamped);
    } else {
      wide_[sample] = static_cast<std::uint16_t>(clamped);
    }
  }
}

}  // namespace cudakit
