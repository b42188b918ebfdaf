#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/aim.hpp"
#include "cudakit/cudakit.hpp"

namespace cudakit {
namespace {

Histogram random_histogram(unsigned seed, unsigned depth) {
  std::mt19937 chance(seed);
  Histogram histogram(depth, 3);
  const double skew = 0.3 + seed % 7;
  const double top = histogram.max_sample() / (1.0 + seed % 3);
  for (std::size_t k = 0; k < 900; ++k) {
    const double value = top * std::pow(std::generate_canonical<double, 32>(chance), skew);
    ++histogram.counts()[k % 3 * histogram.levels() + static_cast<std::size_t>(std::lround(value))];
  }
  return histogram;
}

Measurement after(const Histogram& histogram, const Adjustment& adjustment) {
  return histogram.after(ToneTable(adjustment, histogram.depth())).summary();
}

TEST(Aim, NoNeighbouringStepComesNearerAndTheHeadroomIsSpent) {
  constexpr double step = 1.0 / 256;
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const Histogram histogram =
        random_histogram(seed, seed % 40 == 0 ? 16 : (seed % 9 == 0 ? 4 : 8));
    const Aim aim{.brightness = 10.0 + seed, .near_enough = 0};
    const Adjustment chosen = choose_adjustment(histogram, aim);
    const auto miss = [&](const Adjustment& adjustment) {
      return std::abs(after(histogram, adjustment).brightness - aim.brightness);
    };
    ASSERT_LE(std::abs(chosen.exposure) + chosen.lift, 6);
    const auto whitened = [&](double exposure) {
      return after(histogram, {.exposure = exposure}).white - histogram.summary().white;
    };
    EXPECT_LE(whitened(chosen.exposure), 0.005);
    if (chosen.lift > 0) {
      EXPECT_GT(whitened(chosen.exposure + step), 0.005);
    }
    for (const double change : {-step, step}) {
      Adjustment other = chosen;
      (chosen.lift > 0 ? other.lift : other.exposure) += change;
      if (std::abs(other.exposure) + other.lift > 6 || whitened(other.exposure) > 0.005) continue;
      EXPECT_LE(miss(chosen), miss(other) + 1e-9);
    }
  }
}

TEST(Histogram, PagesOfOtherKindsAreMergedAsRgbOf16Bits) {
  Histogram grey(8, 1);
  grey.counts()[51] = 2;
  Histogram deep(16, 3);
  for (unsigned colour = 0; colour < 3; ++colour) deep.counts()[colour * deep.levels() + 65535] = 2;
  grey.merge(deep);
  EXPECT_DOUBLE_EQ(grey.summary().brightness, (51 + 255) / 2.0);
  EXPECT_EQ(grey.summary().white, 0.5);
}

TEST(Api, MeasuresInMemoryAndGivesAnAdjustmentToApply) {
  std::vector<std::uint8_t> pixels{10, 20, 30, 255, 250, 250, 250, 0, 50, 60, 70, 1};
  const ImageShape shape{3, 1, 4};
  const auto tone_of = [&](const Correction& correction) {
    const Report report = measure(pixels, shape, correction, {.verify = true});
    EXPECT_EQ(report.verified, true);
    return report.image.value_or(ImageResult{}).tone.value_or(ToneReport{});
  };
  const ToneReport tone = tone_of(Target{120});
  EXPECT_DOUBLE_EQ(tone.before.value_or(Measurement{}).brightness,
                   0.299 * 30 + 0.587 * 40 + 0.114 * 50);
  brighten(pixels, pixels, shape, tone.adjustment);
  const double reached = tone_of({}).before.value_or(Measurement{}).brightness;
  EXPECT_EQ(reached, tone.after.value_or(Measurement{}).brightness);
  EXPECT_NEAR(reached, 120, 1);
  EXPECT_THROW(measure(pixels, shape, Deflicker{5}), Error);
  EXPECT_THROW(measure(pixels, {4, 1, 4}), Error);
}

}  // namespace
}  // namespace cudakit
