#include <fmt/format.h>

#include "gpu/device_array.hpp"
#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

template <class Sample>
void check(ImageShape shape, const Options& options, const Adjustment& adjustment = adjustments[1],
           std::size_t in_offset = 0, std::size_t out_offset = 0) {
  constexpr unsigned depth = 8 * sizeof(Sample);
  SCOPED_TRACE(fmt::format("{}, {}x{}x{}, block {}", options.kernel, shape.width, shape.height,
                           shape.channels, options.block.value_or(Block{}).x));
  const ToneTable table(adjustment, depth);
  ToneJob job{.shape = shape, .table = &table};
  const auto samples = random_samples<Sample>(job.samples(), shape.width);
  const auto* entries = static_cast<const Sample*>(table.entries());

  const gpu::Stream stream;
  const auto in = DeviceArray<Sample>::input(stream, samples, in_offset);
  const auto on_table = DeviceArray<Sample>::input(stream, {entries, entries + (1 << depth)});
  const auto out = DeviceArray<Sample>::output(stream, samples.size(), out_offset);
  const auto clipped = DeviceArray<unsigned long long>::output(stream, 1);
  stream.fill(clipped.data(), 0, sizeof(unsigned long long));
  gpu::Launch(device(), gpu::problem_of(job), options)
      .brighten(stream, in.data(), out.data(), {on_table.data(), table.kept(), clipped.data()});

  std::vector<Sample> result = out.download();
  job.in = samples.data();
  job.out = result.data();
  EXPECT_EQ(find_mismatch(job, depth, adjustment), "");
  EXPECT_EQ(clipped.download()[0],
            count_clipped(samples.data(), samples.size(), shape.channels, adjustment));
}

template <class Sample>
class Brighten : public testing::Test {};
using Samples = testing::Types<std::uint8_t, std::uint16_t>;
TYPED_TEST_SUITE(Brighten, Samples);

TYPED_TEST(Brighten, EveryRungLengthAndBlock) {
  for (const gpu::Rung& rung : gpu::ladder(Family::brighten)) {
    for (const unsigned block : blocks) {
      for (const std::size_t n : lengths()) {
        check<TypeParam>({static_cast<std::uint32_t>(n), 1, 1}, launch_options(rung, block));
      }
      for (unsigned channels = 1; channels <= 4; ++channels) {
        check<TypeParam>({1, 1, channels}, launch_options(rung, block));
        check<TypeParam>({33, 17, channels}, launch_options(rung, block));
      }
    }
  }
}

TYPED_TEST(Brighten, TallAndOddImagesWithTwoDimensionalBlocks) {
  for (const gpu::Rung& rung : gpu::ladder(Family::brighten)) {
    for (const Block block : {Block{1, 1}, {16, 16}, {3, 11}, {32, 32}}) {
      const std::uint32_t height = small_inputs() ? 70 : 70'000;
      for (unsigned channels = 1; channels <= 4; ++channels) {
        check<TypeParam>({1, height, channels}, {.block = block, .kernel = std::string(rung.name)});
        check<TypeParam>({131, 77, channels}, {.block = block, .kernel = std::string(rung.name)});
      }
    }
  }
}

TYPED_TEST(Brighten, UnalignedImagesKeepTheirAlpha) {
  for (const gpu::Rung& rung : gpu::ladder(Family::brighten)) {
    for (const std::size_t offset : {1U, 2U, 3U, 7U}) {
      for (unsigned channels = 1; channels <= 4; ++channels) {
        check<TypeParam>({101, 9, channels}, launch_options(rung, 64), adjustments[1], offset,
                         offset);
      }
      check<TypeParam>({101, 9, 4}, launch_options(rung, 64), adjustments[1], offset, 0);
    }
  }
}

TYPED_TEST(Brighten, CountsClippingAtEitherEndOnAnyGrid) {
  for (const gpu::Rung& rung : gpu::ladder(Family::brighten)) {
    Options options = launch_options(rung, 64);
    options.grid = rung.loops() ? 3 : 1000;
    for (const Adjustment& adjustment : adjustments)
      check<TypeParam>({301, 99, 4}, options, adjustment);
  }
}

}  // namespace
}  // namespace cudakit::test
