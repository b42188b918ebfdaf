// Every rung past 2^32 elements, where a 32-bit index would wrap. Too slow for the sanitizer.
#include <atomic>

#include "gpu/device_array.hpp"
#include "support/oracle.hpp"

namespace cudakit::test {
namespace {

constexpr std::size_t n = (std::size_t{1} << 32) + 5;

class Huge : public testing::Test {
 protected:
  void SetUp() override {
    if (gpu::free_memory() < 13 * n) GTEST_SKIP() << "needs 52 GiB of GPU memory";
  }

  gpu::DeviceBuffer generated(std::size_t floats, const Generator& generator) {
    gpu::DeviceBuffer values(floats * sizeof(float));
    gpu::generate(device(), stream, generator, DType::f32, values.data(), floats);
    return values;
  }

  /// How many elements of `results` are not expected(index).
  template <class T, class Expected>
  std::size_t count_wrong(const T* results, const Expected& expected) {
    std::atomic<std::size_t> wrong = 0;
    pool().for_ranges(n, 1 << 22, [&](std::size_t start, std::size_t count) {
      thread_local std::vector<T> part;
      part.resize(count);
      const gpu::Stream own;
      own.copy(part.data(), results + start, count * sizeof(T));
      own.wait();
      std::size_t found = 0;
      for (std::size_t i = 0; i < count; ++i) found += part[i] != expected(start + i) ? 1U : 0U;
      wrong += found;
    });
    return wrong;
  }

  gpu::Stream stream;
  Generator first{.state = 1};
  Generator second{.state = 2};
};

TEST_F(Huge, Elementwise) {
  const gpu::DeviceBuffer a = generated(n, first);
  const gpu::DeviceBuffer b = generated(n, second);
  const gpu::DeviceBuffer out(a.size());
  const auto check = [&](const gpu::Rung& rung, ElementOp op, unsigned block) {
    stream.fill(out.data(), poison, out.size());
    gpu::Launch(device(), gpu::problem_of(ElementwiseJob{.op = op, .n = n}),
                launch_options(rung, block))
        .elementwise(stream, a.data(), b.data(), {AnyElement::of(2.5F)}, out.data());
    stream.wait();
    EXPECT_EQ(count_wrong(out.as<float>(),
                          [&](std::size_t i) {
                            return op == ElementOp::add ? first.at<float>(i) + second.at<float>(i)
                                                        : first.at<float>(i) * 2.5F;
                          }),
              0)
        << rung.name;
  };
  const auto rungs = gpu::ladder(Family::elementwise);
  for (const gpu::Rung& rung : rungs) check(rung, ElementOp::add, 256);
  check(rungs.back(), ElementOp::scale, 256);
  check(rungs.front(), ElementOp::scale, 2);  // More blocks than one grid holds.
}

TEST_F(Huge, FirstOverflow) {
  const gpu::DeviceBuffer values(n);
  stream.fill(values.data(), 1, n - 3);
  stream.fill(values.data() + n - 3, 200, 3);
  const auto at = DeviceArray<unsigned long long>::output(stream, 1);
  for (const gpu::Rung& rung : gpu::ladder(Family::elementwise)) {
    stream.fill(at.data(), 0xff, sizeof no_overflow);
    const gpu::DeviceBuffer out(n);
    gpu::Launch(device(), gpu::problem_of(ElementwiseJob{.dtype = DType::u8, .n = n}),
                launch_options(rung, 256))
        .elementwise(stream, values.data(), values.data(), {.first_overflow = at.data()},
                     out.data());
    EXPECT_EQ(at.download()[0], n - 3) << rung.name;
  }
}

TEST_F(Huge, Reduce) {
  const gpu::DeviceBuffer in = generated(n, first);
  const float marker = 1e6;  // Larger than any rung's rounding error, so that its loss would show.
  stream.copy(in.as<float>() + n - 1, &marker, sizeof marker);
  std::atomic<std::uint64_t> steps = 0;  // Every generated value is a whole number of 2^-24.
  pool().for_ranges(n - 1, 1 << 22, [&](std::size_t start, std::size_t count) {
    std::uint64_t sum = 0;
    for (std::size_t i = start; i < start + count; ++i)
      sum += static_cast<std::uint32_t>(first.at<float>(i) * 0x1p24F);
    steps += sum;
  });
  const double expected = static_cast<double>(steps + (std::uint64_t{1'000'000} << 24)) * 0x1p-24;

  for (const gpu::Rung& rung : gpu::ladder(Family::reduce)) {
    const ReduceJob job{.n = n, .keeps = rung.inexact_sum ? keeping<ExactSum> : everything};
    const gpu::Launch launch(device(), gpu::problem_of(job), launch_options(rung, 256));
    const gpu::DeviceBuffer scratch(launch.scratch_bytes());
    const auto totals = DeviceArray<Totals>::output(stream, 1);
    launch.reduce(stream, in.data(), scratch.data(), totals.data());
    const Totals found = totals.download()[0];
    EXPECT_NEAR(found.sum.rounded(), expected, rung.inexact_sum ? 1e4 : 0) << rung.name;
    if (job.keeps.has<Extremes>()) {
      EXPECT_EQ(found.extremes.highest<float>(), marker);
      EXPECT_EQ(found.places.highest.index(), n - 1);
    }
  }
}

TEST_F(Huge, Brighten) {
  constexpr ImageShape shape{477'218'589, 3, 3};
  static_assert(std::size_t{shape.width} * shape.height * shape.channels == n);
  const gpu::DeviceBuffer in = generated(n / 4 + 1, first);  // The floats' bytes are the samples.
  const gpu::DeviceBuffer out(n);
  const ToneTable table(adjustments[0], 8);
  const auto* entries = static_cast<const std::uint8_t*>(table.entries());
  const auto on_table = DeviceArray<std::uint8_t>::input(stream, {entries, entries + 256});
  const auto clipped = DeviceArray<unsigned long long>::input(stream, {0});
  for (const gpu::Rung& rung : gpu::ladder(Family::brighten)) {
    stream.fill(out.data(), poison, n);
    gpu::Launch(device(), gpu::problem_of(ToneJob{.shape = shape, .table = &table}),
                launch_options(rung, 256))
        .brighten(stream, in.data(), out.data(), {on_table.data(), table.kept(), clipped.data()});
    stream.wait();
    EXPECT_EQ(
        count_wrong(
            out.data(),
            [&](std::size_t i) {
              return entries[reinterpret_bits<std::uint32_t>(first.at<float>(i / 4)) >> i % 4 * 8 &
                             0xff];
            }),
        0)
        << rung.name;
  }
}

}  // namespace
}  // namespace cudakit::test
