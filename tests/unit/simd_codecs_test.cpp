// The cores' own JPEG codec and deflater, beside the libraries.
#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

#include "cpu/cpu_backend.hpp"
#include "cpu/jpeg_codec.hpp"
#include "cpu/png_filters.hpp"
#include "image/formats/png/filtering.hpp"
#include "image/formats/png/frames.hpp"
#include "support/beside_libjpeg.hpp"
#include "support/jpeg_samples.hpp"
#include "support/png_samples.hpp"

namespace cudakit::test {
namespace {

/// Every second file is damaged.
void check_jpegs(unsigned count, unsigned longest_side, unsigned threads) {
  if (!cpu::has_jpeg_codec()) GTEST_SKIP() << "with no vectors, libjpeg-turbo does all the work";
  ThreadPool pool(threads);
  unsigned fused = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    ByteVector file = random_jpeg(seed / 2 + threads, longest_side);
    if (seed % 2 != 0) damage_jpeg(file, seed / 2);
    const Comparison found = compare_with_libjpeg(file, 1 << 20, pool);
    EXPECT_EQ(found.difference, "") << "seed " << seed;
    fused += found.was_fused ? 1 : 0;
  }
  EXPECT_GT(fused, count / 16);
}

TEST(SimdJpeg, SmallFilesAreAsLibjpegMakesThem) {
  check_jpegs(500, 150, 1);
}

TEST(SimdJpeg, SoAreThoseThatThreadsShare) {
  check_jpegs(12, 900, 2);
  check_jpegs(12, 900, 13);
}

TEST(SimdJpeg, AScanWithNoDetailIsSharedToo) {
  // Its units all have the same bits, so a wrong guess at their start may never fall into step.
  ThreadPool pool(7);
  for (const unsigned patch : {0U, 4000U}) {
    const Comparison found =
        compare_with_libjpeg(plain_jpeg(1203, 801, false, patch), 1 << 20, pool);
    EXPECT_EQ(found.difference, "");
    EXPECT_EQ(found.was_fused, cpu::has_jpeg_codec());
  }
}

/// Returns the size of the stream.
std::size_t check_deflater(const png::Layout& layout, const ByteVector& rows) {
  ThreadPool one(1);
  ThreadPool many(5);
  const Buffer packed = Buffer::copy_of(rows);
  std::array<Buffer, 2> storage;
  const std::array ropes{png::compress_rows(packed, layout, one),
                         png::compress_rows(packed, layout, many)};
  const Bytes stream = ropes[0].flatten(storage[0]);
  EXPECT_TRUE(std::ranges::equal(stream, ropes[1].flatten(storage[1])));
  Buffer filtered(layout.filtered_size() + cpu::unfilter_overread);
  uLongf size = filtered.size();
  EXPECT_EQ(uncompress(filtered.data(), &size, stream.data(), stream.size()), Z_OK);
  EXPECT_EQ(size, layout.filtered_size());
  EXPECT_TRUE(std::ranges::equal(png::unfilter(std::move(filtered), layout).span(), rows));
  return stream.size();
}

TEST(SimdDeflater, ZlibReadsWhatItWrites) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    const PngSample sample = random_sample(seed, seed % 10 == 0 ? 700 : 90);
    check_deflater(sample.layout, sample.rows);
  }
}

TEST(SimdDeflater, NoiseDoesNotGrowAndRepeatsVanish) {
  const png::Layout layout{{700, 300, 3}};
  ByteVector rows(layout.packed_size());
  std::mt19937 random(1);
  for (std::uint8_t& byte : rows) byte = static_cast<std::uint8_t>(random());
  EXPECT_LT(check_deflater(layout, rows), layout.filtered_size() + 100);
  // No filter shortens a texture, which only the hash can find again.
  for (std::size_t k = 999; k < rows.size(); ++k) rows[k] = rows[k - 999];
  EXPECT_LT(check_deflater(layout, rows), rows.size() / 5);
  std::ranges::fill(rows, 7);
  EXPECT_LT(check_deflater(layout, rows), rows.size() / 300);
}

// The matches are many and short, as in no photo.
TEST(SimdDeflater, DitheringComesOutAboutAsSmallAsWithZlib) {
  const png::Layout layout{{500, 170, 3}};
  ByteVector rows;
  std::mt19937 random(1);
  for (unsigned k = 0; k < area_of(layout.shape); ++k) {
    const auto shade = (k % layout.shape.width + k / layout.shape.width + random() % 40) / 40;
    for (const unsigned step : {9U, 7U, 11U})
      rows.push_back(static_cast<std::uint8_t>(shade * step));
  }
  ThreadPool pool(1);
  const Buffer filtered = png::filter(Buffer::copy_of(rows), layout, Compression::fast, pool);
  ByteVector packed(compressBound(filtered.size()));
  uLongf size = packed.size();
  ASSERT_EQ(compress(packed.data(), &size, filtered.data(), filtered.size()), Z_OK);
  EXPECT_LT(check_deflater(layout, rows), size + size / 5);
}

/// The warnings, and then the samples; or the error.
std::vector<std::string> decoding_of(const png::Frame& frame, unsigned threads) try {
  ThreadPool pool(threads);
  Brightener brightener(Adjustment{}, false);
  cpu::CpuBackend backend(pool);
  Log log(nullptr);
  Report report;
  const Pixels pixels = png::decode_frame(frame, {"", {}, brightener, backend, pool, log, report});
  report.warnings.emplace_back(text_of(pixels.samples.span()));
  return report.warnings;
} catch (const Error& error) {
  return {"", error.what()};
}

TEST(Png, InflatingBesideUnfilteringChangesNoVerdict) {
  const png::Layout layout{{811, 450, 3}};
  ByteVector rows(layout.packed_size());
  for (std::size_t k = 0; k < rows.size(); ++k) rows[k] = static_cast<std::uint8_t>(k * k / 70001);
  ThreadPool pool(1);
  Buffer storage;
  const Rope sound = png::compress_rows(Buffer::copy_of(rows), layout, pool);
  const Bytes bytes = sound.flatten(storage);
  for (unsigned seed = 0; seed < 24; ++seed) {
    ByteVector stream(bytes.begin(), bytes.end());
    if (seed < 12) {
      stream.resize(stream.size() + seed - 2);  // Around its checksum.
    } else {
      damage(stream, seed);
    }
    png::Frame frame{.layout = layout};
    for (std::size_t at = 0; at < stream.size(); at += 8192)
      frame.stream.refer(
          Bytes(stream).subspan(at, std::min<std::size_t>(8192, stream.size() - at)));
    const std::vector<std::string> alone = decoding_of(frame, 1);
    EXPECT_TRUE(decoding_of(frame, 2) == alone) << "seed " << seed;
    EXPECT_EQ(alone.size() == 1, seed == 2) << "seed " << seed;
  }
}

}  // namespace
}  // namespace cudakit::test
