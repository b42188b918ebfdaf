#include <fmt/format.h>

#include "gpu/device_array.hpp"
#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

/// Under `mask`, so that values repeat and alpha is often 0.
template <class Sample>
void check(ImageShape shape, const Options& options, unsigned mask,
           const gpu::Properties& properties = device()) {
  SCOPED_TRACE(fmt::format("{}, {}x{}x{}, block {}, mask {}", options.kernel, shape.width,
                           shape.height, shape.channels, options.block.value_or(Block{}).x, mask));
  HistogramJob job{nullptr, shape, 8 * sizeof(Sample)};
  auto samples = random_samples<Sample>(job.pixels() * shape.channels, shape.width);
  for (Sample& sample : samples) sample &= static_cast<Sample>(mask);
  job.in = samples.data();
  Histogram found(job.depth, shape.channels);

  const gpu::Stream stream;
  const auto in = DeviceArray<Sample>::input(stream, samples);
  const auto counts = DeviceArray<unsigned long long>::output(stream, found.counts().size());
  stream.fill(counts.data(), 0, found.counts().size_bytes());
  gpu::Launch(properties, gpu::problem_of(job), options)
      .histogram(stream, in.data(), counts.data());
  std::ranges::copy(counts.download(), found.counts().begin());
  EXPECT_EQ(find_mismatch(found, reference_histogram(job)), "");
}

template <class Sample>
class Counting : public testing::Test {};
using Samples = testing::Types<std::uint8_t, std::uint16_t>;
TYPED_TEST_SUITE(Counting, Samples);

TYPED_TEST(Counting, EveryRungShapeAndBlock) {
  for (const gpu::Rung& rung : gpu::ladder(Family::histogram)) {
    for (const unsigned block : blocks) {
      for (unsigned channels = 1; channels <= 4; ++channels) {
        check<TypeParam>({block % 2, 1, channels}, launch_options(rung, block), ~0U);
        check<TypeParam>({33, 17, channels}, launch_options(rung, block), ~0U);
      }
    }
  }
}

TYPED_TEST(Counting, NoisyAndFlatImagesOnAnyGrid) {
  for (const gpu::Rung& rung : gpu::ladder(Family::histogram)) {
    for (const unsigned mask : {~0U, 0x8081U, 0U}) {
      for (unsigned channels = 1; channels <= 4; ++channels) {
        Options options = launch_options(rung, 256);
        if (channels % 2 == mask % 2) options.grid = 3;
        check<TypeParam>({301, small_inputs() ? 9U : 1001U, channels}, options, mask);
      }
    }
  }
}

// The masks fill neighbouring counters, and more of them than a block has slots for their carries.
TYPED_TEST(Counting, CountersOverflowOnAGpuWithAnyAmountOfSharedMemory) {
  for (const std::uint64_t most : {std::uint64_t{64} << 10, device().most_shared_bytes_per_block}) {
    gpu::Properties properties = device();
    properties.most_shared_bytes_per_block = most;
    for (const unsigned mask : {0x8003U, 0x01ffU}) {
      for (unsigned channels = 1; channels <= 4; ++channels)
        check<TypeParam>({301, small_inputs() ? 31U : 1001U, channels}, {.grid = 1}, mask,
                         properties);
    }
  }
}

}  // namespace
}  // namespace cudakit::test
