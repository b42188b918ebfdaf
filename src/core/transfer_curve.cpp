#include "core/transfer_curve.hpp"

#include <algorithm>
#include <cmath>

namespace cudakit {
namespace {

/// So the table has an entry at each sample of 8 or 16 bits, and at each point halfway between two.
constexpr std::size_t table_steps = std::size_t{2} * 65535;

}  // namespace

const TransferCurve& TransferCurve::srgb() {
  static const TransferCurve curve;
  return curve;
}

TransferCurve::TransferCurve(const std::function<double(double)>& light) : table_(table_steps + 1) {
  const double black = light(0);
  const double range = light(1) - black;
  for (std::size_t k = 1; k <= table_steps; ++k) {
    const double value = (light(static_cast<double>(k) / table_steps) - black) / range;
    // Where a curve is flat, or dips, the least rise keeps it reversible.
    table_[k] = std::fmax(value, std::max(table_[k - 1] * (1 + 1e-12), 1e-300));
  }
  gamma_ = std::clamp(-std::log2(table_[table_steps / 2] / table_.back()), 0.1, 10.0);
}

double TransferCurve::light(double signal) const {
  if (table_.empty())
    return signal <= 0.04045 ? signal / 12.92 : std::pow((signal + 0.055) / 1.055, 2.4);
  if (signal >= 1) return table_.back() * std::pow(signal, gamma_);
  const double place = signal * table_steps;
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(table_[below], table_[below + 1], place - static_cast<double>(below));
}

double TransferCurve::signal(double light) const {
  if (table_.empty())
    return light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
  if (light >= table_.back()) return std::pow(light / table_.back(), 1 / gamma_);
  const auto below = std::ranges::upper_bound(table_, light) - 1;
  const double place =
      static_cast<double>(below - table_.begin()) + (light - *below) / (below[1] - *below);
  // Half of a linear sample often lies on a tie, which must round up whatever the table's errors.
  constexpr double nudge = 1e-6;
  return light == 0 ? 0 : (place + nudge) / table_steps;
}

const SampleLights& TransferCurve::lights(unsigned depth) const {
  std::call_once(made_.at(depth), [&] {
    const unsigned max = (1U << depth) - 1;
    for (unsigned sample = 0; sample <= max; ++sample) {
      lights_[depth].of.push_back(light(1.0 * sample / max));
      lights_[depth].limits.push_back(light((sample + 0.5) / max));
    }
  });
  return lights_[depth];
}

}  // namespace cudakit
