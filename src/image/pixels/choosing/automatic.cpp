// A picture is judged by three figures: its mean brightness, and that of its darkest third and its
// brightest quarter, each by a pixel's surroundings.
//
// It is *dark* if its mean is low, and *backlit* if the dark third is low beside a bright quarter.
// A dark picture first takes the exposure that its highlights have room for. Then the least further
// stops are found that bring the mean and the dark third far enough. They go to `lift` in a picture
// that is dark all over, and to `shadows` in one that has bright parts. The aims lie well past the
// thresholds, so a result needs nothing more.
#include "image/pixels/choosing/automatic.hpp"

#include <cmath>

#include "codec/stages.hpp"
#include "image/pixels/choosing/metering.hpp"

namespace cudakit {
namespace {

constexpr double dark_mean = 80;

/// Goes from `from` to `to` as `value` goes from `low` to `high`.
double ramp(double value, double low, double high, double from, double to) {
  return std::lerp(from, to, std::clamp((value - low) / (high - low), 0.0, 1.0));
}

struct Figures {
  double mean = 0;
  double dark = 0;
  double darker_half = 0;
  double bright = 0;

  /// Deep shadows look right in a dim scene, and wrong beside a bright sky.
  [[nodiscard]] double least_dark() const { return ramp(bright, 140, 190, 10, 44); }
};

/// The picture as a few thousand blocks of one colour each, on which adjustments are tried.
class Sketch {
 public:
  Sketch(const Pixels& miniature, const LightTables& light) : light_(light) {
    auto patches = blocks_of<Patch>(miniature);
    gather(miniature, patches, [](Patch& patch, auto colour) { patch.add(colour); });
    for (std::size_t cell = 0; cell < patches.cells.size(); ++cell) {
      const auto& [pixels, sums] = patches.cells[cell];
      if (pixels == 0) continue;
      Block block{static_cast<float>(luma_of(sums) / pixels), static_cast<unsigned>(cell)};
      for (unsigned c = 0; c < 3; ++c) {
        const unsigned below = sums[c] / pixels;
        block.lights[c] = std::lerp(light.lights[below], light.lights[divide_up(sums[c], pixels)],
                                    static_cast<float>(sums[c] % pixels) / static_cast<float>(pixels));
      }
      blocks_.push_back(block);
    }
    std::ranges::sort(blocks_, {}, [](const Block& block) { return std::pair(block.luma, block.cell); });
  }

  [[nodiscard]] bool is_empty() const { return blocks_.empty(); }

  /// Whether a quarter of the picture is one dark colour, exactly: it was drawn, and not taken.
  [[nodiscard]] bool has_flat_dark_ground() const {
    const std::size_t quarter = blocks_.size() / 4;
    for (std::size_t k = 0; quarter > 0 && k + quarter < 3 * quarter; ++k) {
      if (blocks_[k].luma == blocks_[k + quarter].luma) return true;
    }
    return false;
  }

  void weigh_shadows(const Surroundings& map, double exposure) {
    const float gain = gain_of(exposure);
    for (Block& block : blocks_) {
      const auto [slope, level] = map.cells[block.cell];
      const float guide = std::sqrt(std::min(std::ranges::max(block.lights) * gain, 1.0F));
      block.shadow_weight = pixel::shadow_weight(slope * guide + level);
    }
  }

  /// Shadows count only after weigh_shadows().
  [[nodiscard]] Figures after(const Adjustment& adjustment) const {
    const float exposure = gain_of(adjustment.exposure);
    const float lift = gain_of(adjustment.lift);
    const float eighth = gain_of(adjustment.shadows / 8) - 1;
    const auto sum_of = [&](std::size_t first, std::size_t end) {
      std::array<float, 3> sums{};
      for (const Block& block : std::span(blocks_).subspan(first, end - first)) {
        const float gain =
            exposure * pixel::eased_gain(lift * pixel::shadow_gain(block.shadow_weight, eighth),
                                         exposure * std::ranges::max(block.lights));
        for (unsigned c = 0; c < 3; ++c) sums[c] += light_.signal(block.lights[c] * gain);
      }
      return 255 * luma_of(sums);
    };
    const std::size_t all = blocks_.size();
    const std::size_t third = divide_up(all, 3);
    const std::size_t half = divide_up(all, 2);
    const std::size_t rest = all * 3 / 4;
    const double dark = sum_of(0, third);
    const double darker_half = dark + sum_of(third, half);
    const double bright = sum_of(rest, all);
    const auto each = [](double sum, std::size_t count) { return sum / static_cast<double>(count); };
    return {rest < half ? bright : each(darker_half + sum_of(half, rest) + bright, all),
            each(dark, third), each(darker_half, half), each(bright, all - rest)};
  }

 private:
  struct Block {
    float luma;
    unsigned cell;
    std::array<float, 3> lights{};
    float shadow_weight = 0;
  };

  const LightTables& light_;
  std::vector<Block> blocks_;  ///< The darkest first.
};

/// The least stops, in sixteenths and up to `most`, that are enough.
template <class IsEnough>
double least_stops(double most, const IsEnough& is_enough) {
  constexpr double parts = 16;
  const auto count = static_cast<unsigned>(most * parts);
  return count_leading(count, [&](unsigned k) { return !is_enough(k / parts); }) / parts;
}

/// What is not there cannot be lit: a night sky, or the ground of a dark screenshot.
bool is_meant_to_be_dark(const Sketch& sketch, double room) {
  constexpr double full_highlights = 3;
  constexpr double no_signal = 5;
  if (room >= full_highlights) return false;
  return sketch.after({.exposure = room}).darker_half < no_signal ||
         (room < 1 && sketch.has_flat_dark_ground());
}

}  // namespace

Adjustment choose_automatically(const ImageSurvey& survey, double max_stops, const LightTables& light) {
  constexpr double turned_white = 0.006;
  Sketch sketch(survey.miniature, light);
  if (sketch.is_empty()) return {};
  Figures before = sketch.after({});
  // The sketch's mean is a little off in a textured picture.
  const double bias = survey.histogram.summary().brightness - before.mean;
  const bool is_dark = before.mean + bias < dark_mean;
  if (!is_dark && before.dark >= before.least_dark()) return {};
  const Histogram& histogram = survey.histogram;
  const double white = histogram.summary().white;
  const double room = white > turned_white ? 0 : headroom(histogram, light.curve, turned_white - white);
  if (before.bright == 0 || is_meant_to_be_dark(sketch, room)) return {};

  const double mean_aim = is_dark ? ramp(before.bright, 80, 140, 115, 90) - bias : 0;
  Adjustment chosen;
  chosen.exposure = least_stops(std::min(room, max_stops), [&](double stops) {
    return sketch.after({.exposure = stops}).mean >= mean_aim;
  });
  sketch.weigh_shadows(fit_surroundings(survey.miniature, light, chosen.exposure), chosen.exposure);

  const double evenness = std::round(16 * ramp(before.bright, 70, 130, 1, 0)) / 16;
  const auto with_more = [&](double stops) {
    Adjustment more = chosen;
    more.lift = evenness * stops;
    more.shadows = stops - more.lift;
    return more;
  };
  const double dark_before = sketch.after(chosen).dark;
  chosen = with_more(least_stops(std::min(max_stops - chosen.exposure, most_shadows), [&](double stops) {
    const Figures after = sketch.after(with_more(stops));
    const double least = after.least_dark();
    return after.mean >= mean_aim &&
           after.dark >= std::clamp(2.2 * dark_before, 1.2 * least, 1.7 * least);
  }));

  // Exposure alone clips each channel by itself, which turns an orange lamp yellow.
  const bool clips = chosen.exposure > headroom(histogram, light.curve, 0) || white > 0;
  if (clips && chosen.exposure > 0 && chosen.lift + chosen.shadows == 0) {
    chosen.lift = 1 / steps_per_stop;
    chosen.exposure -= chosen.lift;
  }
  return chosen;
}

}  // namespace cudakit
