#include "image/pixels/choosing/aim.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/text/phrase.hpp"
#include "image/pixels/choosing/automatic.hpp"
#include "image/pixels/choosing/metering.hpp"

namespace cudakit {
namespace {

/// Of the samples, beyond those that are white already.
constexpr double most_turned_white = 0.005;

int whole_steps(double stops) {
  return static_cast<int>(std::min(stops, 1000.0) * steps_per_stop);
}

/// Tells what a table would give, with none built: light is rounded to a sample by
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

/// The brightness that a lift gains when a pixel's channels share one gain, and do not each have
/// their own as in the forecast. A histogram cannot tell, so this goes by a sample of pixels.
double gain_by_sharing(const Pixels& miniature, const LightTables& light, int exposure, int lift) {
  const float exposure_gain = gain_of(exposure / steps_per_stop);
  const float lift_gain = gain_of(lift / steps_per_stop);
  double sum = 0;
  double count = 0;
  for (std::size_t y = 0; y < miniature.shape.height; y += 2) {
    for (std::size_t x = 0; x < miniature.shape.width; x += 2) {
      if (miniature.is_hidden(x, y)) continue;
      const std::array<unsigned, 3> colour = miniature.colour(x, y);
      const float shared =
          pixel::eased_gain(lift_gain, light.lights[std::ranges::max(colour)] * exposure_gain);
      std::array<float, 3> gained{};
      std::ranges::transform(colour, gained.begin(), [&](unsigned sample) {
        const float own = light.lights[sample] * exposure_gain;
        return light.signal(own * shared) - light.signal(own * pixel::eased_gain(lift_gain, own));
      });
      sum += luma_of(gained);
      ++count;
    }
  }
  return 255 * sum / std::max(count, 1.0);
}

struct Approach {
  int exposure = 0;
  int lift = 0;
  double reached = 0;
};

/// Comes as near to `brightness` as `most` steps allow, of which `room` may be exposure.
Approach approach(const ImageSurvey& survey, const LightTables& light, double brightness, int most,
                  int room) {
  const Forecast forecast(survey.histogram, light.curve);
  const auto excess = [&](int exposure, int lift) {
    return forecast.brightness(exposure, lift) - brightness;
  };
  Approach found{room};
  double sharing = 0;
  if (excess(0, 0) > 0) {
    found.exposure = -nearest_step(most, [&](int steps) { return -excess(-steps, 0); });
  } else if (excess(room, 0) >= 0 || room == most) {
    found.exposure = nearest_step(room, [&](int steps) { return excess(steps, 0); });
  } else {
    // The gain by sharing changes slowly with the lift, so a few turns settle both.
    constexpr int most_turns = 64;
    for (int turn = 0; turn < most_turns; ++turn) {
      found.lift =
          nearest_step(most - room, [&](int steps) { return excess(room, steps) + sharing; });
      if (found.lift == 0 || survey.histogram.colours() == 1) break;
      const double now = gain_by_sharing(survey.miniature, light, room, found.lift);
      if (std::abs(std::exchange(sharing, now) - now) < 0.1) break;
    }
  }
  found.reached = forecast.brightness(found.exposure, found.lift) + sharing;
  return found;
}

Choice choice_of(const Approach& found, std::string_view what, double target, double most_stops) {
  Choice choice{{.exposure = found.exposure / steps_per_stop, .lift = found.lift / steps_per_stop}};
  if (std::abs(found.reached - target) <= 1) return choice;
  choice.miss = phrase("{} {} {:.1f}, and the target is {:.1f}, with @max_stops {:g}", what,
                       choice.adjustment == Adjustment{} ? "stays at" : "only reaches",
                       found.reached, target, most_stops);
  return choice;
}

/// A second run then leaves a file alone.
constexpr double near_enough = 0.5;

Choice meter_mean(const ImageSurvey& survey, const Aim& aim, const LightTables& light) {
  const int most = whole_steps(aim.choosing.max_stops);
  int room = most;
  if (aim.method == Aim::Method::target) {
    if (std::abs(survey.histogram.summary().brightness - aim.brightness) <= near_enough) return {};
    room = std::min(most, whole_steps(headroom(survey.histogram, light.curve, most_turned_white)));
  }
  return choice_of(approach(survey, light, aim.brightness, most, room), "its brightness",
                   aim.brightness, aim.choosing.max_stops);
}

/// By exposure alone, as a change of the studio's light would. A white backdrop is meant to clip,
/// and so may a glint or a label, but a product that is paler than its backdrop must not vanish.
Choice meter_backdrop(const Backdrop& backdrop, const ImageSurvey& survey, double target,
                      double max_stops, const LightTables& light) {
  // A coloured backdrop would turn white only with the product.
  constexpr double most_stops_past_white = 0.5;
  constexpr double largest_label = 0.03;
  if (backdrop.is_transparent || std::abs(backdrop.brightness - target) <= near_enough) return {};
  ImageSurvey one_pixel{Histogram(survey.miniature.depth, 3)};
  for (unsigned c = 0; c < 3; ++c)
    one_pixel.histogram.counts()[c * one_pixel.histogram.levels() + backdrop.colour[c]] = 1;
  const double to_white = -std::log2(light.lights[std::ranges::max(backdrop.colour)]);
  if (backdrop.brightness < target)
    max_stops = std::min(max_stops, to_white + most_stops_past_white);
  const int most = whole_steps(max_stops);
  const Approach found = approach(one_pixel, light, target, most, most);
  const Histogram pale = count_pale_product(survey.miniature, backdrop);
  if (found.exposure <= whole_steps(headroom(pale, light.curve, largest_label)))
    return choice_of(found, "its backdrop", target, std::round(100 * max_stops) / 100);
  const int room = whole_steps(headroom(pale, light.curve, most_turned_white));
  const Approach spared = approach(one_pixel, light, target, room, room);
  return {{.exposure = spared.exposure / steps_per_stop},
          fmt::format("its backdrop only reaches {:.1f}, and the target is {:.1f}, because more "
                      "would turn the product white",
                      spared.reached, target)};
}

Choice choose_without_bias(const ImageSurvey& survey, const Aim& aim, const LightTables& light) {
  if (aim.method == Aim::Method::automatic)
    return {choose_automatically(survey, aim.choosing.max_stops, light)};
  if (!aim.backdrop) return meter_mean(survey, aim, light);
  if (const std::optional<Backdrop> backdrop = find_backdrop(survey.miniature))
    return meter_backdrop(*backdrop, survey, *aim.backdrop, aim.choosing.max_stops, light);
  if (aim.needs_backdrop) fail("it has no plain, lit backdrop to measure; use @meter mean");
  return meter_mean(survey, aim, light);
}

}  // namespace

double headroom(const Histogram& histogram, const TransferCurve& curve, double share) {
  const SampleLights& lights = curve.lights(histogram.depth());
  const unsigned max = histogram.max_sample();
  const double allowed = share * static_cast<double>(histogram.samples());
  std::uint64_t above = 0;
  for (unsigned value = max - 1; value > 0; --value) {
    above += histogram.samples_at(value);
    if (static_cast<double>(above) <= allowed) continue;
    const double stops = std::log2(lights.limits[max - 1] / lights.of[value]);
    return (std::ceil(steps_per_stop * stops) - 1) / steps_per_stop;
  }
  return HUGE_VAL;
}

Choice choose_adjustment(const ImageSurvey& survey, const Aim& aim, const LightTables& light) {
  if (aim.method == Aim::Method::none) return {};
  if (survey.histogram.samples() == 0)
    return {{}, "it is wholly transparent, so has no brightness to change"};
  Choice choice = choose_without_bias(survey, aim, light);
  // A bias too spares the highlights, with lift for what they have no room for.
  Adjustment& chosen = choice.adjustment;
  const double bias = std::round(aim.choosing.bias * steps_per_stop) / steps_per_stop;
  double as_exposure = bias;
  if (bias > 0 && aim.method != Aim::Method::exposure) {
    const double room = headroom(survey.histogram, light.curve, most_turned_white);
    as_exposure = std::clamp(room - chosen.exposure, 0.0, bias);
  }
  chosen.exposure += as_exposure;
  chosen.lift += bias - as_exposure;
  return choice;
}

}  // namespace cudakit
