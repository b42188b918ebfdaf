#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <map>
#include <random>

#include "cudakit/cudakit.hpp"
#include "image/pixels/choosing/aim.hpp"

namespace cudakit {
namespace {

Histogram random_histogram(unsigned seed, unsigned depth) {
  std::mt19937 chance(seed);
  Histogram histogram(depth, 1);
  const double skew = 0.3 + seed % 7;
  const double top = histogram.max_sample() / (1.0 + seed % 3);
  for (std::size_t k = 0; k < 900; ++k) {
    const double value = top * std::pow(std::generate_canonical<double, 32>(chance), skew);
    ++histogram.counts()[static_cast<std::size_t>(std::lround(value))];
  }
  return histogram;
}

Measurement after(const Histogram& histogram, const Adjustment& adjustment) {
  return histogram.after(ToneTable(adjustment, histogram.depth())).summary();
}

TEST(Aim, NoNeighbouringStepComesNearerAndTheHeadroomIsSpent) {
  constexpr double step = 1.0 / 256;
  const LightTables light(TransferCurve::srgb(), 8, 1);
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    const Histogram histogram =
        random_histogram(seed, seed % 40 == 0 ? 16 : (seed % 9 == 0 ? 4 : 8));
    const Aim aim{10.0 + seed};
    if (std::abs(histogram.summary().brightness - aim.brightness) <= 0.5) continue;
    const Adjustment chosen = choose_adjustment({histogram}, aim, light).adjustment;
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

TEST(Api, LightsShadowsInMemoryAsItForecastThem) {
  std::vector<std::uint16_t> pixels(40 * 30 * 3);
  for (std::size_t k = 0; k < pixels.size(); ++k)
    pixels[k] = static_cast<std::uint16_t>((k / 3 % 40 < 20 ? 4000 : 56000) + k * 7919 % 1500);
  const auto tone_of = [&](const Correction& correction) {
    return measure(pixels, {40, 30, 3}, correction)
        .image.value_or(ImageResult{})
        .tone.value_or(ToneReport{});
  };
  const ToneReport tone = tone_of(Automatic{{.denoise = 3}});
  EXPECT_GT(tone.adjustment.shadows, 1);
  EXPECT_EQ(brighten(pixels, pixels, {40, 30, 3}, tone.adjustment, {.verify = true}).verified,
            true);
  EXPECT_EQ(tone_of({}).before.value_or(Measurement{}).mean,
            tone.after.value_or(Measurement{}).mean);
}

TEST(Api, TakesBuffersToASinkOnASessionsThreads) {
  const std::string grey = "P5 2 1 255\n\x10\x20";
  std::map<std::string, std::string> results;
  ImageFiles files{
      .sink = [&](const ImageBuffer& result) { results[result.name] = text_of(result.bytes); }};
  files.buffers = {{"grey", bytes_of(grey)}, {"cut", bytes_of(grey).first(12)}};
  Session session;
  for (const char* expected : {"\x20\x40", "\x30\x60"}) {
    const Report report =
        brighten(files, {.factor = expected[0] / 16.0}, {.threads = 2, .session = &session});
    EXPECT_EQ(results, (decltype(results){{"grey", grey.substr(0, 11) + expected}}));
    EXPECT_EQ(report.files.at(1).status, FileStatus::failed);
    EXPECT_TRUE(report.files.at(1).message.starts_with("cut: "));
  }
  const auto running = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto with_two = running();
  files.buffers.resize(9, files.buffers[0]);
  brighten(files, {}, {.threads = 9, .session = &session});
  EXPECT_GE(running(), with_two + 6);  // They have outlasted the call.
  files.sink = nullptr;
  EXPECT_THROW(brighten(files, {}), Error);
}

}  // namespace
}  // namespace cudakit
