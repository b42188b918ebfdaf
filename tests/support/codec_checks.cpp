#include "support/codec_checks.hpp"

#include <stb/stb_image.h>
#include <zlib.h>

#include <algorithm>
#include <deque>

#include "base/byte_order.hpp"
#include "cudakit/error.hpp"
#include "image/formats/png/band_encoder.hpp"
#include "image/formats/png/frames.hpp"
#include "image/formats/png/wave_layout.hpp"
#include "support/both_routes.hpp"
#include "support/oracle.hpp"
#include "support/png_samples.hpp"

namespace cudakit::test {
namespace {

constexpr Adjustment usual_tone = adjustments[1];

struct Result {
  png::ImageOutcome outcome{};
  ByteVector stream;
};

/// Sample k gets tone k, in turn.
std::vector<Result> run_all(gpu::CodecDevice& codec, const std::vector<PngSample>& samples,
                            std::span<const Adjustment> tones = {&usual_tone, 1}) {
  std::deque<Brightener> brighteners;
  for (const Adjustment& tone : tones) brighteners.emplace_back(tone, false);
  std::vector<Rope> streams(samples.size());
  std::vector<png::Work> works;
  for (std::size_t k = 0; k < samples.size(); ++k) {
    const png::Layout& layout = samples[k].layout;
    streams[k].refer(samples[k].stream);
    works.push_back({layout.shape, layout.depth, png::Entry::stream, streams[k].size(),
                     &brighteners[k % tones.size()], &streams[k]});
  }
  const auto lane = codec.open_lane(1);
  Report report;
  const std::vector<png::Deflated> deflated =
      png::run_wave(works, kernels::fused_pass, *lane, pool(), report);
  std::vector<Result> results(samples.size());
  pool().for_each(samples.size(), [&](std::size_t k) {
    const png::StreamPart stream(works[k], deflated[k], deflated[k].outcome.adler);
    lane->download({&stream.middle, 1});
    results[k] = {deflated[k].outcome, {stream.bytes.span().begin(), stream.bytes.span().end()}};
  });
  return results;
}

/// The rows, big-endian, by two decoders that are not cudakit's.
ByteVector read_back(const png::Layout& layout, const ByteVector& stream) {
  ByteVector filtered(layout.filtered_size() + 1);
  uLongf size = filtered.size();
  uLong used = stream.size();
  EXPECT_EQ(uncompress2(filtered.data(), &size, stream.data(), &used), Z_OK);
  EXPECT_EQ(size, layout.filtered_size());
  EXPECT_EQ(used, stream.size());

  const ByteVector file = PngSample{layout, {}, stream}.file();
  int ignored = 0;
  const auto length = static_cast<int>(file.size());
  const std::unique_ptr<void, decltype(&stbi_image_free)> pixels(
      layout.depth == 8
          ? static_cast<void*>(
                stbi_load_from_memory(file.data(), length, &ignored, &ignored, &ignored, 0))
          : stbi_load_16_from_memory(file.data(), length, &ignored, &ignored, &ignored, 0),
      stbi_image_free);
  ByteVector rows(layout.packed_size());
  EXPECT_NE(pixels, nullptr);
  if (pixels)
    std::copy_n(static_cast<const std::uint8_t*>(pixels.get()), rows.size(), rows.begin());
  if (layout.depth == 16) swap_bytes(rows, 2);
  return rows;
}

void expect_brightened(const PngSample& sample, const Result& result,
                       const Adjustment& adjustment = usual_tone) {
  ASSERT_EQ(result.outcome.declined, 0);
  const png::Layout& layout = sample.layout;
  ByteVector before = sample.rows;
  ByteVector after = read_back(layout, result.stream);
  if (layout.depth == 16) swap_bytes(before, 2);
  if (layout.depth == 16) swap_bytes(after, 2);
  EXPECT_EQ(find_mismatch({before.data(), after.data(), layout.shape}, layout.depth, adjustment),
            "");
  with_sample(layout.depth / 8, [&]<class Sample>(Sample) {
    EXPECT_EQ(result.outcome.effect.clipped,
              count_clipped(reinterpret_cast<const Sample*>(before.data()),
                            before.size() / sizeof(Sample), layout.shape.channels, adjustment));
  });
}

bool cpu_accepts(const PngSample& sample) try {
  png::Frame frame{sample.layout};
  frame.stream.refer(sample.stream);
  png::decode_frame(frame);
  return true;
} catch (const Error&) {
  return false;
}

bool zlib_accepts(const PngSample& sample) {
  ByteVector filtered(sample.layout.filtered_size());
  uLongf size = filtered.size();
  return uncompress(filtered.data(), &size, sample.stream.data(), sample.stream.size()) == Z_OK;
}

std::vector<PngSample> random_samples(unsigned count, unsigned longest_side) {
  std::vector<PngSample> samples(count);
  pool().for_each(count,
                  [&](std::size_t seed) { samples[seed] = random_sample(seed, longest_side); });
  return samples;
}

}  // namespace

void check_sound_streams(gpu::CodecDevice& codec, unsigned count, unsigned longest_side) {
  std::vector<PngSample> samples = random_samples(count, longest_side);
  samples.push_back(sample_with_decoy_headers());
  std::ranges::move(samples_of_long_runs(), std::back_inserter(samples));
  const std::size_t last = samples.size() - 1;
  const std::vector<Result> results = run_all(codec, samples);
  std::ranges::reverse(samples);  // Other neighbours, and other teams.
  const std::vector<Result> again = run_all(codec, samples);
  pool().for_each(samples.size(), [&](std::size_t seed) {
    SCOPED_TRACE(seed);
    expect_brightened(samples[last - seed], results[seed]);
    EXPECT_TRUE(results[seed].stream == again[last - seed].stream);
  });
}

void check_damaged_streams(gpu::CodecDevice& codec, unsigned count, unsigned longest_side) {
  // Every eleventh is left sound.
  std::vector<PngSample> samples = random_samples(count + count / 10, longest_side);
  for (std::size_t seed = 0; seed < samples.size(); ++seed) {
    if (seed % 11 != 10) damage(samples[seed].stream, seed);
  }
  const std::vector<Result> results = run_all(codec, samples);
  unsigned declined = 0;
  for (std::size_t seed = 0; seed < samples.size(); ++seed) {
    SCOPED_TRACE(seed);
    // libdeflate forgives a few harmless faults that zlib does not; those are left to it.
    EXPECT_EQ(results[seed].outcome.declined == 0,
              cpu_accepts(samples[seed]) && zlib_accepts(samples[seed]));
    if (seed % 11 == 10) expect_brightened(samples[seed], results[seed]);
    declined += results[seed].outcome.declined;
  }
  EXPECT_GT(declined, count * 8 / 10);
}

void check_own_tones(gpu::CodecDevice& codec) {
  const std::vector<PngSample> samples = random_samples(30, 40);
  const std::vector<Result> results = run_all(codec, samples, adjustments);
  for (std::size_t k = 0; k < samples.size(); ++k) {
    SCOPED_TRACE(k);
    expect_brightened(samples[k], results[k], adjustments[k % std::size(adjustments)]);
  }
}

void check_measured_pngs(gpu::CodecDevice& codec, unsigned count, unsigned longest_side) {
  std::vector<ByteVector> files;
  for (PngSample& sample : random_samples(count, longest_side)) {
    if (files.size() % 10 == 9) damage(sample.stream, files.size());
    files.push_back(sample.file());
  }
  unsigned taken = 0;
  for (const auto& [cpu, device] : take_both_routes(codec, files, aims, {}, pool(), true)) {
    if (!device.refusal.empty()) continue;
    ++taken;
    EXPECT_EQ(device.tone, cpu.tone);
    EXPECT_EQ(device.clipped, cpu.clipped);
    EXPECT_EQ(device.warnings, cpu.warnings);
  }
  EXPECT_GT(taken, count / 3);  // Those of 16 bits are left to the cores.
}

void check_bands(gpu::CodecDevice& codec) {
  const png::Layout layout{{501, 900, 3}, 16};
  ByteVector rows(layout.packed_size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = static_cast<std::uint8_t>(random_bits(0, i % 3006) + i / 3006);
  Report report;
  const auto stream =
      png::encode_in_bands(Buffer::copy_of(rows), layout, *codec.open_lane(1), pool(), report);
  if (!stream) FAIL() << "the image was not taken";
  EXPECT_GT(stream->parts().size(), 3);
  Buffer storage;
  const Bytes bytes = stream->flatten(storage);
  EXPECT_TRUE(read_back(layout, {bytes.begin(), bytes.end()}) == rows);
}

}  // namespace cudakit::test
