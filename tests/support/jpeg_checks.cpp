#include "support/jpeg_checks.hpp"

#include "cpu/cpu_backend.hpp"
#include "image/decoding.hpp"
#include "image/formats/jpeg/decoder.hpp"
#include "support/both_routes.hpp"
#include "support/jpeg_samples.hpp"
#include "support/oracle.hpp"
#include "support/png_samples.hpp"

namespace cudakit::test {
namespace {

using Files = std::vector<std::vector<std::uint8_t>>;

const std::array<ToneRule, 7> tones{Adjustment{.factor = 1.2},
                                    Adjustment{.factor = 1.7, .offset = -40},
                                    Adjustment{.gamma = 2},
                                    Adjustment{},
                                    Adjustment{.factor = 0.5},
                                    Adjustment{.exposure = 1},
                                    Adjustment{.factor = 9, .offset = -900}};

Files random_files(unsigned count, unsigned longest_side, bool progressive = false) {
  Files files(count);
  pool().for_each(
      count, [&](std::size_t seed) { files[seed] = random_jpeg(seed, longest_side, progressive); });
  return files;
}

/// Returns how many were declined.
std::size_t expect_the_same_unless_declined(const std::vector<BothRoutes>& results) {
  std::size_t declined = 0;
  for (std::size_t seed = 0; seed < results.size(); ++seed) {
    const auto& [cpu, device] = results[seed];
    declined += device.is_declined ? 1 : 0;
    EXPECT_TRUE(device.is_declined || device == cpu) << "seed " << seed << ": " << cpu.refusal;
  }
  return declined;
}

/// Where the stages build their own codes. Returns how many were declined.
std::size_t expect_the_same_pixels_unless_declined(const std::vector<BothRoutes>& results) {
  pool().for_each(results.size(), [&](std::size_t seed) {
    const auto& [cpu, device] = results[seed];
    if (device.is_declined) return;
    EXPECT_TRUE(has_the_same_pixels(device, cpu)) << "seed " << seed << ": " << cpu.refusal;
    // Codes of the same lengths can differ in how many bytes need stuffing.
    EXPECT_LE(device.output.size(), cpu.output.size() * 101 / 100 + 8) << "seed " << seed;
  });
  return std::ranges::count_if(results, [](const auto& each) { return each.device.is_declined; });
}

}  // namespace

void check_sound_jpegs(gpu::CodecDevice& device, unsigned count, unsigned longest_side) {
  const Files files = random_files(count, longest_side);
  for (const ImageEncoding& encoding : {ImageEncoding{}, ImageEncoding{.quality = 83}}) {
    const std::vector<BothRoutes> results =
        take_both_routes(device, files, tones, encoding, pool());
    // The coarsest tables can ring far out of range.
    EXPECT_LE(expect_the_same_unless_declined(results), count / 50);
    for (const BothRoutes& result : results)
      EXPECT_EQ(result.device.refusal.find("irregular"), std::string::npos);
  }
}

void check_optimal_jpegs(gpu::CodecDevice& device, unsigned count, unsigned longest_side) {
  EXPECT_LE(expect_the_same_pixels_unless_declined(
                take_both_routes(device, random_files(count, longest_side), tones,
                                 {.compression = Compression::small}, pool())),
            count / 50);
}

void check_progressive_jpegs(gpu::CodecDevice& device, unsigned count, unsigned longest_side) {
  const Files files = random_files(count, longest_side, true);
  const std::vector<BothRoutes> results = take_both_routes(device, files, tones, {}, pool());
  EXPECT_LE(expect_the_same_pixels_unless_declined(results), count / 50);
  for (const auto& [cpu, on_device] : results) {
    EXPECT_EQ(on_device.refusal.find("irregular"), std::string::npos);
    EXPECT_TRUE(on_device.is_declined || jpeg::Decoder(on_device.output).state.progressive_mode);
  }
  EXPECT_LE(expect_the_same_pixels_unless_declined(take_both_routes(
                device, std::span(files).first(count / 4), aims, {.quality = 70}, pool(), true)),
            count / 50);
}

void check_damaged_progressive_jpegs(gpu::CodecDevice& device, unsigned count,
                                     unsigned longest_side) {
  Files files = random_files(count, longest_side, true);
  for (std::size_t seed = 0; seed < count; ++seed) damage_jpeg(files[seed], seed);
  const std::size_t declined = expect_the_same_pixels_unless_declined(
      take_both_routes(device, files, tones, {.max_pixels = 1 << 20}, pool()));
  EXPECT_GT(declined, count / 3);
  EXPECT_LT(declined, count * 19 / 20);
}

void check_stray_bytes(gpu::CodecDevice& device) {
  const std::vector<std::string> tails{"x",
                                       "abc",
                                       std::string(9, '\0'),
                                       std::string(3000, '\0'),
                                       "\xff\xff\xff",
                                       "\xff\xd0",
                                       "some bytes that a camera left",
                                       "0123456789\xff\xff\xd3\xff",
                                       std::string(200, 'x')};
  Files files;
  for (const std::string& tail : tails) {
    files.push_back(plain_jpeg(150 + static_cast<unsigned>(files.size()), 120));
    files.back().insert(files.back().end() - 2, tail.begin(), tail.end());
  }
  const std::vector<BothRoutes> results = take_both_routes(device, files, tones, {}, pool());
  EXPECT_EQ(expect_the_same_unless_declined(results), 0);
  EXPECT_EQ(results[1].device.warnings, std::vector<std::string>());
  EXPECT_EQ(results[6].device.warnings,
            std::vector<std::string>{"29 stray bytes follow its last block"});
}

void check_damaged_jpegs(gpu::CodecDevice& device, unsigned count, unsigned longest_side) {
  Files files = random_files(count, longest_side);
  for (std::size_t seed = 0; seed < count; ++seed) damage_jpeg(files[seed], seed);
  const std::size_t declined = expect_the_same_unless_declined(
      take_both_routes(device, files, tones, {.max_pixels = 1 << 20}, pool()));
  // A changed bit often leaves a scan that is sound, if not the same.
  EXPECT_GT(declined, count / 3);
  EXPECT_LT(declined, count * 9 / 10);
}

void check_measured_jpegs(gpu::CodecDevice& device, unsigned count, unsigned longest_side) {
  Files files = random_files(count, longest_side);
  for (std::size_t seed = 9; seed < count; seed += 10) damage_jpeg(files[seed], seed);
  EXPECT_LT(expect_the_same_unless_declined(
                take_both_routes(device, files, aims, {.max_pixels = 1 << 20}, pool(), true)),
            count / 7);
}

void check_decoding(gpu::CodecDevice& device, unsigned count, unsigned longest_side) {
  Files files = random_files(count, longest_side);
  std::ranges::move(random_files(count / 4, longest_side, true), std::back_inserter(files));
  for (unsigned seed = 0; seed < count; ++seed)
    files.push_back(random_sample(seed, longest_side).file());
  std::vector<ImageInput> inputs;
  for (const auto& file : files) inputs.emplace_back(ImageBuffer{"", file});
  Brightener unchanged(Adjustment{}, false);
  cpu::CpuBackend backend(pool());
  Log log(nullptr);
  Report report;
  const auto decode = [&](gpu::CodecDevice* on) {
    return decode_images(inputs, on, {"", {}, unchanged, backend, pool(), log, report});
  };
  const std::vector<DecodedImage> expected = decode(nullptr);
  const std::vector<DecodedImage> found = decode(&device);
  const std::unique_ptr<gpu::CodecLane> lane = device.open_lane(1);
  for (std::size_t k = 0; k < files.size(); ++k) {
    const auto& [shape, depth, samples] = expected[k];
    ASSERT_TRUE(found[k].shape == shape && found[k].depth == depth) << k;
    const std::size_t size = area_of(shape) * shape.channels * depth / 8;
    EXPECT_TRUE(
        std::ranges::equal(lane->fetch(found[k].samples.get(), size), Bytes(samples.get(), size)))
        << k;
  }
}

void check_large_jpeg(gpu::CodecDevice& device) {
  // Several blocks share a scan of this size.
  Files files(2, plain_jpeg(3333, 2531));
  ASSERT_GT(files[0].size(), 1 << 20);
  files[1].insert(files[1].end() - 2, 20, 'x');
  EXPECT_EQ(expect_the_same_unless_declined(take_both_routes(device, files, tones, {}, pool())), 0);
  Files damaged(8, files[0]);
  for (std::size_t seed = 0; seed < damaged.size(); ++seed) damage_jpeg(damaged[seed], seed);
  EXPECT_GT(expect_the_same_unless_declined(take_both_routes(device, damaged, tones, {}, pool())),
            0);
  // The flat one has runs of blocks that are too long for one symbol.
  const Files progressive{plain_jpeg(1111, 831, true), plain_jpeg(2100, 1500, true, 2000)};
  EXPECT_EQ(expect_the_same_pixels_unless_declined(
                take_both_routes(device, progressive, tones, {}, pool())),
            0);
}

void check_conversions(gpu::CodecDevice& device, unsigned count, unsigned longest_side) {
  Files jpegs = random_files(count / 2, longest_side);
  std::ranges::move(random_files(count / 2, longest_side, true), std::back_inserter(jpegs));
  Files pngs;
  for (const bool measures : {false, true}) {
    const auto rules = measures ? std::span<const ToneRule>(aims) : tones;
    unsigned declined = 0;
    for (const auto& [cpu, on_device] :
         take_both_routes(device, jpegs, rules, {}, pool(), true, &png_format)) {
      declined += on_device.is_declined ? 1 : 0;
      EXPECT_TRUE(on_device.is_declined || has_the_same_pixels(on_device, cpu));
      if (!measures) pngs.push_back(cpu.output);
    }
    EXPECT_LE(declined, count / 25);
    EXPECT_EQ(expect_the_same_unless_declined(
                  take_both_routes(device, pngs, rules, {}, pool(), true, &jpeg_format)),
              0);
  }
  // Of these, a core decodes those of 16 bits, and refuses those with transparency.
  pngs.clear();
  for (unsigned seed = 0; seed < count; ++seed)
    pngs.push_back(random_sample(seed, longest_side).file());
  const std::vector<BothRoutes> results =
      take_both_routes(device, pngs, tones, {.quality = 60}, pool(), true, &jpeg_format);
  EXPECT_EQ(
      expect_the_same_unless_declined(results),
      std::ranges::count_if(results, [](const auto& each) { return each.cpu.output.empty(); }));
}

}  // namespace cudakit::test
