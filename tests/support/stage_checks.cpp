#include "support/stage_checks.hpp"

#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

#include "support/both_routes.hpp"
#include "support/jpeg_samples.hpp"
#include "support/png_samples.hpp"

namespace cudakit::test {
namespace {

using Chance = std::mt19937;

unsigned below(Chance& chance, unsigned end) {
  return static_cast<unsigned>(chance() % end);
}

/// Patches with edges between them, some grain, and holes if it has alpha.
Pixels random_pixels(Chance& chance, unsigned longest_side) {
  const auto side = [&] { return 1 + below(chance, below(chance, 4) == 0 ? 4 : longest_side); };
  const ImageShape shape{side(), side(), 1 + below(chance, 4)};
  Pixels pixels = Pixels::allocate(shape, below(chance, 3) == 0 ? 16 : 8);
  const unsigned patch = 1 + below(chance, 40);
  const unsigned grain = 1 + pixels.max_sample() / (1 + below(chance, 30));
  for (std::size_t k = 0; k < pixels.count() * shape.channels; ++k) {
    const std::size_t pixel = k / shape.channels;
    const std::size_t place =
        pixel % shape.width / patch * 7 + pixel / shape.width / patch * 13 + k % shape.channels;
    const auto level =
        static_cast<unsigned>(place * place % 5 * (place % 3) * pixels.max_sample() / 8);
    const bool is_plain = is_alpha(k, shape.channels) && place % 2 == 0;
    pixels.set_sample(k,
                      std::min(level + (is_plain ? 0 : below(chance, grain)), pixels.max_sample()));
  }
  return pixels;
}

Adjustment random_adjustment(Chance& chance) {
  const auto maybe = [&](double usual, double least, double most) {
    return below(chance, 2) == 0 ? usual : least + (most - least) * below(chance, 1000) / 1000;
  };
  return {maybe(0, -1, 3), maybe(1, 0.5, 2.5), maybe(1, 0.5, 1.5), maybe(0, -20, 20),
          maybe(0, -2, 5), maybe(0, 0, 6),     maybe(0, 0.1, 30)};
}

}  // namespace

std::uint32_t check_stages(Backend& backend, unsigned count, unsigned longest_side) {
  ThreadPool pool(2);
  uLong checksum = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    Chance chance(seed);
    Pixels pixels = random_pixels(chance, longest_side);
    Report report;
    const Worker worker{backend, pool, report, true};
    Brightener brightener(random_adjustment(chance), true);
    if (brightener.awaits_survey())
      brightener.learn({count_samples({pixels.row(0), pixels.shape, pixels.depth}, worker),
                        miniature_of(pixels, worker)},
                       pool);
    const Effect effect = brightener.apply(pixels, worker);
    const std::array<std::optional<Rgb>, 4> backgrounds{
        {{}, {}, Rgb{255, 255, 255}, Rgb{9, 120, 200}}};
    const Delivery delivery{backgrounds[below(chance, 4)], below(chance, longest_side),
                            1 + below(chance, 8)};
    const ImageShape expected = delivery.delivered(pixels.shape);
    apply_edit({.delivery = delivery}, pixels, worker);
    EXPECT_EQ(pixels.shape, expected) << "seed " << seed;
    EXPECT_EQ(report.verified, true) << "seed " << seed << ": " << report.mismatch;
    checksum = crc32(checksum + effect.clipped + (effect.changed ? 1 : 0), pixels.row(0),
                     static_cast<uInt>(pixels.samples.size()));
  }
  return static_cast<std::uint32_t>(checksum);
}

void check_stages_between_codecs(gpu::CodecDevice& codec, unsigned count, unsigned longest_side) {
  ThreadPool pool(2);
  Chance chance(1);
  std::vector<ToneRule> rules{Aim{.method = Aim::Method::automatic},
                              Aim{.brightness = 180, .choosing = {.denoise = measured_noise}}};
  while (rules.size() < 11) rules.emplace_back(random_adjustment(chance));
  const std::array<ImageEncoding, 3> encodings{
      {{},
       {.max_size = longest_side / 3},
       {.max_size = longest_side / 2, .strip = Strip::gps, .background = Rgb{1, 2, 3}}}};
  unsigned seed = 0;
  unsigned taken = 0;
  for (const ImageEncoding& encoding : encodings) {
    for (const ImageFormat* target : {&png_format, &jpeg_format}) {
      std::vector<std::vector<std::uint8_t>> files;
      for (unsigned k = 0; k < count / 6; ++k, ++seed)
        files.push_back(k % 2 == 0 ? random_sample(seed, longest_side).file()
                                   : random_jpeg(seed, longest_side, k % 8 == 1));
      for (const auto& [cpu, device] :
           take_both_routes(codec, files, rules, encoding, pool, true, target)) {
        taken += device.is_declined ? 0 : 1;
        EXPECT_TRUE(device.is_declined || has_the_same_pixels(device, cpu))
            << "before seed " << seed << ": " << device.refusal;
      }
    }
  }
  EXPECT_GT(taken, count / 2);
}

}  // namespace cudakit::test
