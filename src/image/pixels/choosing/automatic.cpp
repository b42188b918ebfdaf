// A picture is judged by its mean brightness, by that of its darkest third and its brightest
// quarter, each by a pixel's surroundings, and by that of its brightest spot.
//
// It is *dark* if its mean is low, and *backlit* if the dark third is low beside a bright quarter.
// A dark picture first takes the exposure that its highlights have room for. Then it takes the
// least further stops that bring its mean far enough: as `lift` if it is dark all over, and as
// `shadows` if it has bright parts. Last, more `shadows` bring the dark third far enough. The aims
// lie well past the thresholds, so a result needs nothing more.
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
  double spot = 0;  ///< Where its brightest hundredth begins.

  /// From 0 to 1: how far a small part, such as a face in a studio, outshines all the rest.
  [[nodiscard]] double low_key() const { return ramp(spot / std::max(bright, 1.0), 1.6, 2, 0, 1); }
  /// Deep shadows look right in a dim scene, and wrong beside a bright sky.
  [[nodiscard]] double least_dark() const { return ramp(bright, 140, 190, 10, 44); }
};

/// The picture as a few thousand blocks of one colour each, on which adjustments are tried.
class Sketch {
 public:
  Sketch(const Pixels& miniature, const LightTables& light) : light_(light) {
    auto patches = blocks_of<Patch>(miniature);
    gather(miniature, patches, [](Patch& patch, auto colour) { patch.add(colour); });
    Grid<Moments> lumas{patches.width, patches.height};
    std::ranges::transform(patches.cells, lumas.cells.begin(), [](const Patch& patch) {
      return Moments{static_cast<float>(patch.pixels), static_cast<float>(luma_of(patch.sums))};
    });
    const Grid<Moments> around = box_sums(lumas);
    for (std::size_t cell = 0; cell < patches.cells.size(); ++cell) {
      const auto& [pixels, sums] = patches.cells[cell];
      if (pixels == 0) continue;
      Block block{around.cells[cell].first / around.cells[cell].count, static_cast<unsigned>(cell)};
      for (unsigned c = 0; c < 3; ++c) {
        const unsigned below = sums[c] / pixels;
        block.lights[c] =
            std::lerp(light.lights[below], light.lights[divide_up(sums[c], pixels)],
                      static_cast<float>(sums[c] % pixels) / static_cast<float>(pixels));
      }
      blocks_.push_back(block);
    }
    // A positive float's bits are in its order, and one key compares with no branch.
    std::ranges::sort(blocks_, {}, [](const Block& block) {
      return std::uint64_t{reinterpret_bits<unsigned>(block.surroundings)} << 32 | block.cell;
    });
    std::vector<std::pair<float, std::size_t>> own_lumas;
    for (const Block& block : blocks_) {
      const Moments& own = lumas.cells[block.cell];
      own_lumas.emplace_back(own.first / own.count, own_lumas.size());
    }
    if (!is_empty()) spot_ = percentile_of(std::move(own_lumas), 0.99).second;
  }

  [[nodiscard]] bool is_empty() const { return blocks_.empty(); }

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
    const bool is_plain = adjustment.lift == 0 && adjustment.shadows == 0;
    const auto sum_of = [&](std::size_t first, std::size_t end) {
      std::array<float, 3> sums{};
      const pixel::SignalTable signal{light_.pieces->data()};
      for (const Block& block : std::span(blocks_).subspan(first, end - first)) {
        const float gain =
            is_plain
                ? exposure
                : exposure *
                      pixel::eased_gain(
                          lift * pixel::shadow_gain(block.shadow_weight, eighth),
                          exposure * std::max({block.lights[0], block.lights[1], block.lights[2]}));
        for (unsigned c = 0; c < 3; ++c)
          sums[c] += signal(pixel::SignalTable::in_range(block.lights[c] * gain));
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
    const auto each = [](double sum, std::size_t count) {
      return sum / static_cast<double>(count);
    };
    return {rest < half ? bright : each(darker_half + sum_of(half, rest) + bright, all),
            each(dark, third), each(darker_half, half), each(bright, all - rest),
            sum_of(spot_, spot_ + 1)};
  }

 private:
  struct Block {
    float surroundings;
    unsigned cell;
    std::array<float, 3> lights{};
    float shadow_weight = 0;
  };

  const LightTables& light_;
  std::vector<Block> blocks_;  ///< Those in the darkest surroundings first.
  std::size_t spot_ = 0;
};

/// The least stops, in sixteenths and up to `most`, that are enough.
template <class IsEnough>
double least_stops(double most, const IsEnough& is_enough) {
  constexpr double parts = 16;
  const auto count = static_cast<unsigned>(std::max(most, 0.0) * parts);
  return count_leading(count, [&](unsigned k) { return !is_enough(k / parts); }) / parts;
}

/// Whether much of it is exactly one dark value, with white or sharp marks on that: it was drawn.
bool is_dark_screenshot(const ImageSurvey& survey, double white) {
  const Histogram& histogram = survey.histogram;
  const auto at = [&](unsigned value) {
    return value > histogram.max_sample() ? 0 : histogram.samples_at(value);
  };
  bool has_flat_ground = false;
  for (unsigned value = 0; value < histogram.max_sample() / 2; ++value)
    has_flat_ground |= 10 * at(value) > histogram.samples() &&
                       at(value) > 8 * std::max(at(value - 1), at(value + 1));
  if (!has_flat_ground || white > 0.001) return has_flat_ground;
  const Pixels& miniature = survey.miniature;
  std::size_t sharp = 0;
  for (std::size_t y = 0; y < miniature.shape.height; y += 2) {
    for (std::size_t x = 0; x < miniature.shape.width; x += 2)
      sharp +=
          3 * std::abs(luma_of(miniature.colour(x, y)) - luma_of(miniature.colour(x + 1, y + 1))) >
                  miniature.max_sample()
              ? 1
              : 0;
  }
  return 64 * sharp > miniature.count() / 4;
}

/// Its highlights are full, and its shadows hold nothing that could be lit.
bool is_night(const Sketch& sketch, double room) {
  constexpr double full_highlights = 3;
  constexpr double no_signal = 5;
  return room < full_highlights && sketch.after({.exposure = room}).darker_half < no_signal;
}

/// Whether bright points are scattered all over a dark ground.
bool is_starry(const Pixels& miniature) {
  struct Lumas {
    unsigned count = 0;
    unsigned sum = 0;
    unsigned peak = 0;
  };
  auto blocks = blocks_of<Lumas>(miniature);
  gather(miniature, blocks, [](Lumas& block, auto colour) {
    const unsigned thousandths = 299 * colour[0] + 587 * colour[1] + 114 * colour[2];
    block = {block.count + 1, block.sum + thousandths, std::max(block.peak, thousandths)};
  });
  const auto with_stars = std::ranges::count_if(blocks.cells, [&](const Lumas& block) {
    return 3 * block.peak > 1000 * miniature.max_sample() &&
           block.peak * block.count / 4 > block.sum;
  });
  return with_stars > std::max<std::ptrdiff_t>(12, std::ssize(blocks.cells) / 150);
}

}  // namespace

Adjustment choose_automatically(const ImageSurvey& survey, double max_stops,
                                const LightTables& light) {
  constexpr double turned_white = 0.006;
  constexpr double most_chosen_shadows = 5;
  Sketch sketch(survey.miniature, light);
  if (sketch.is_empty()) return {};
  const Figures before = sketch.after({});
  const Measurement measured = survey.histogram.summary();
  // A low-key picture whose subject is well lit may stay darker by this much.
  const double allowance = ramp(before.spot, 110, 150, 0, 32);
  const bool is_dark = measured.brightness < dark_mean - allowance * before.low_key();
  if (!is_dark && before.dark >= before.least_dark()) return {};
  const double room = measured.white > turned_white
                          ? 0
                          : headroom(survey.histogram, light.curve, turned_white - measured.white);
  if (before.bright == 0 || is_night(sketch, room) ||
      (before.bright < 40 && is_starry(survey.miniature)) ||
      (room < 1.5 && is_dark_screenshot(survey, measured.white)))
    return {};

  const double highlights = std::max(before.bright, 0.8 * before.spot);
  const double mean_aim = is_dark ? ramp(highlights, 80, 140, 115, 90) : 0;
  const auto is_light = [&](const Figures& after) {
    return after.mean >= mean_aim - allowance * after.low_key();
  };
  Adjustment chosen;
  chosen.exposure = least_stops(std::min(room, max_stops), [&](double stops) {
    return is_light(sketch.after({.exposure = stops}));
  });

  bool has_weights = false;
  const auto add_stops = [&](double evenness, const auto& is_enough) {
    if (is_enough(sketch.after(chosen))) return;
    if (evenness < 1 && !std::exchange(has_weights, true))
      sketch.weigh_shadows(fit_surroundings(survey.miniature, light, chosen.exposure),
                           chosen.exposure);
    const auto with_more = [&](double stops) {
      Adjustment more = chosen;
      more.lift += evenness * stops;
      more.shadows += (1 - evenness) * stops;
      return more;
    };
    const double most = std::min(max_stops - chosen.exposure - chosen.lift - chosen.shadows,
                                 (most_chosen_shadows - chosen.shadows) / (1 - evenness));
    chosen = with_more(
        least_stops(most, [&](double stops) { return is_enough(sketch.after(with_more(stops))); }));
  };
  add_stops(std::round(ramp(highlights, 70, 130, 16, 0)) / 16, is_light);
  // The further the dark third fell short, the further it goes past the threshold.
  const double margin = ramp(before.least_dark() - before.dark, 0, 15, 1.15, 1.55);
  add_stops(0, [&](const Figures& after) { return after.dark >= margin * after.least_dark(); });

  // Exposure alone clips each channel by itself, which turns an orange lamp yellow.
  const bool clips =
      chosen.exposure > headroom(survey.histogram, light.curve, 0) || measured.white > 0;
  if (clips && chosen.exposure > 0 && chosen.lift + chosen.shadows == 0) {
    chosen.lift = 1 / steps_per_stop;
    chosen.exposure -= chosen.lift;
  }
  return chosen;
}

}  // namespace cudakit
