#include "core/aim.hpp"

#include <algorithm>
#include <cmath>

namespace cudakit {
namespace {

constexpr double steps_per_stop = 256;
/// Of the samples, beyond those that are white already.
constexpr double most_turned_white = 0.005;

/// Tells what an adjustment would give, with no table built: light is rounded to a sample by
/// walking up the limits between samples.
class Forecast {
 public:
  Forecast(const Histogram& histogram, const TransferCurve& curve)
      : histogram_(histogram), lights_(curve.lights(histogram.depth())) {
    for (unsigned value = 0; value <= histogram.max_sample(); ++value) {
      const auto weight = static_cast<double>(histogram.weight_at(value));
      if (weight > 0) levels_.push_back({lights_.of[value], weight});
      total_weight_ += weight;
    }
  }

  [[nodiscard]] bool is_empty() const { return levels_.empty(); }

  [[nodiscard]] double brightness(int exposure, int lift) const {
    const double exposure_gain = std::exp2(exposure / steps_per_stop);
    const double lift_gain = std::exp2(lift / steps_per_stop);
    const unsigned max = histogram_.max_sample();
    unsigned sample = 0;
    double weighted = 0;
    for (const Level& level : levels_) {
      double light = std::min(level.light * exposure_gain, 1.0);
      if (lift != 0) light = lifted(light, lift_gain);
      while (light >= lights_.limits[sample]) ++sample;
      weighted += level.weight * sample;
    }
    return weighted / total_weight_ * 255 / max;
  }

  /// The most steps of exposure that turn few enough samples white.
  [[nodiscard]] int headroom(int most) const {
    const unsigned max = histogram_.max_sample();
    const double allowed = most_turned_white * static_cast<double>(histogram_.samples());
    std::uint64_t above = 0;
    for (unsigned value = max - 1; value > 0; --value) {
      above += histogram_.samples_at(value);
      if (static_cast<double>(above) <= allowed) continue;
      const double steps = steps_per_stop * std::log2(lights_.limits[max - 1] / lights_.of[value]);
      return std::min(most, static_cast<int>(std::ceil(steps)) - 1);
    }
    return most;
  }

 private:
  struct Level {
    double light;
    double weight;
  };

  const Histogram& histogram_;
  const SampleLights& lights_;
  std::vector<Level> levels_;
  double total_weight_ = 0;
};

/// Of the steps from 0 to `most`, the fewest whose `progress`, which never falls, is nearest to 0.
template <class Progress>
int nearest_step(int most, const Progress& progress) {
  const auto first_to_reach = [&](double wanted, int high) {
    for (int low = 0; low < high;) {
      const int middle = (low + high) / 2;
      progress(middle) >= wanted ? high = middle : low = middle + 1;
    }
    return high;
  };
  const int over = first_to_reach(std::min(progress(most), 0.0), most);
  if (over == 0) return 0;
  const double short_by = progress(over - 1);
  if (-short_by > std::abs(progress(over))) return over;
  return over > 1 && progress(over - 2) == short_by ? first_to_reach(short_by, over - 2) : over - 1;
}

}  // namespace

Adjustment choose_adjustment(const Histogram& histogram, const Aim& aim,
                             const TransferCurve& curve) {
  const Forecast forecast(histogram, curve);
  if (forecast.is_empty()) return {};
  const auto excess = [&](int exposure, int lift) {
    return forecast.brightness(exposure, lift) - aim.brightness;
  };
  const double now = excess(0, 0);
  if (std::abs(now) <= aim.near_enough || (now > 0 && !aim.may_darken)) return {};
  const auto most = static_cast<int>(aim.most_stops * steps_per_stop);
  int exposure = 0;
  int lift = 0;
  if (now > 0) {
    exposure = -nearest_step(most, [&](int steps) { return -excess(-steps, 0); });
  } else {
    const int room = aim.spares_highlights ? forecast.headroom(most) : most;
    if (excess(room, 0) < 0)
      lift = nearest_step(most - room, [&](int steps) { return excess(room, steps); });
    exposure = lift > 0 ? room : nearest_step(room, [&](int steps) { return excess(steps, 0); });
  }
  return {.exposure = exposure / steps_per_stop, .lift = lift / steps_per_stop};
}

}  // namespace cudakit
