#include "support/jpeg_checks.hpp"

#include "cpu/cpu_backend.hpp"
#include "cudakit/error.hpp"
#include "image/jpeg/decoder.hpp"
#include "support/both_routes.hpp"
#include "support/jpeg_samples.hpp"
#include "support/oracle.hpp"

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

Files random_files(unsigned count, unsigned longest_side) {
  Files files(count);
  pool().for_each(count, [&](std::size_t seed) { files[seed] = random_jpeg(seed, longest_side); });
  return files;
}

/// Returns how many were declined.
std::size_t expect_the_same_unless_declined(const std::vector<BothRoutes>& results) {
  std::size_t declined = 0;
  for (std::size_t seed = 0; seed < results.size(); ++seed) {
    const auto& [cpu, device] = results[seed];
    declined += device.refusal.empty() ? 0 : 1;
    EXPECT_TRUE(!device.refusal.empty() || device == cpu) << "seed " << seed << ": " << cpu.refusal;
  }
  return declined;
}

/// Any warnings, then the pixels, read in strips; or the error.
std::vector<std::string> reading_of(const std::vector<std::uint8_t>& file,
                                    bool by_libjpeg_alone) try {
  Brightener brightener(Adjustment{}, false);
  cpu::CpuBackend backend(pool());
  Log log(nullptr);
  Report report;
  jpeg::Decoder decoder(file, by_libjpeg_alone);
  const ImageShape shape = decoder.shape();
  if (std::uint64_t{shape.width} * shape.height > 1 << 20) return {};
  std::string pixels;
  for (std::uint32_t y = 0; y < shape.height; y += 16) {
    const Pixels strip =
        Pixels::allocate({shape.width, std::min(16U, shape.height - y), shape.channels}, 8);
    decoder.read(strip, 0, strip.shape.height, {"", {}, brightener, backend, pool(), log, report});
    pixels += text_of(strip.samples.span());
  }
  report.warnings.push_back(pixels);
  return report.warnings;
} catch (const Error& error) {
  return {"", error.what()};
}

std::string pixels_of(const std::vector<std::uint8_t>& file) {
  const std::vector<std::string> reading = reading_of(file, true);
  EXPECT_EQ(reading.size(), 1);
  return reading.back();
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
  const std::vector<BothRoutes> results =
      take_both_routes(device, random_files(count, longest_side), tones,
                       {.compression = Compression::small}, pool());
  unsigned taken = 0;
  for (const auto& [cpu, on_device] : results) {
    if (!on_device.refusal.empty()) continue;
    ++taken;
    EXPECT_TRUE(pixels_of(on_device.output) == pixels_of(cpu.output));
    // Codes of the same lengths can differ in how many bytes need stuffing.
    EXPECT_LE(on_device.output.size(), cpu.output.size() * 101 / 100 + 8);
  }
  EXPECT_GE(taken, count - count / 50);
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

void check_scan_reader(unsigned count, unsigned longest_side) {
  Files files = random_files(count, longest_side);
  for (std::size_t seed = 0; seed < count; ++seed) {
    if (seed % 4 != 0) damage_jpeg(files[seed], seed);
    EXPECT_TRUE(reading_of(files[seed], false) == reading_of(files[seed], true)) << "seed " << seed;
  }
}

void check_large_jpeg(gpu::CodecDevice& device) {
  const Files files{plain_jpeg(3333, 2531)};
  EXPECT_EQ(expect_the_same_unless_declined(take_both_routes(device, files, tones, {}, pool())), 0);
}

}  // namespace cudakit::test
