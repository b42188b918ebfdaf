#include <fmt/core.h>

#include "gpu/device_array.hpp"
#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

template <class T>
Totals reduce_on_gpu(const std::vector<T>& values, const ReduceJob& job, const Options& options,
                     std::size_t offset = 0) {
  const gpu::Stream stream;
  const gpu::Launch launch(device(), gpu::problem_of(job), options);
  const auto in = DeviceArray<T>::input(stream, values, offset);
  const auto scratch = DeviceArray<T>::output(stream, launch.scratch_bytes() / sizeof(T));
  const auto totals = DeviceArray<Totals>::output(stream, 1);
  launch.reduce(stream, in.data(), scratch.data(), totals.data());
  static_cast<void>(scratch.download());
  return totals.download()[0];
}

template <class T>
void check_exact(const std::vector<T>& values, std::span<const unsigned> block_sizes,
                 std::size_t offset = 0, std::optional<std::uint64_t> grid = {}) {
  ReduceJob job{dtype_of<T>, values.size(), {values.data()}};
  const ReferenceTotals expected = reference_totals(job, pool());
  for (const unsigned block : block_sizes) {
    SCOPED_TRACE(fmt::format("n {}, block {}", values.size(), block));
    for (const auto& wants : {std::pair{true, false}, {false, true}, {true, true}}) {
      std::tie(job.wants_sum, job.wants_extremes) = wants;
      expect_totals<T>(reduce_on_gpu(values, job, {.block = Block{block}, .grid = grid}, offset),
                       job, expected);
    }
  }
}

template <class T>
class Reduce : public testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(Reduce, Floats);

TYPED_TEST(Reduce, ExactAtEveryLengthAndBlock) {
  for (const std::size_t n : lengths()) check_exact(random_floats<TypeParam>(n, n), blocks);
}

TYPED_TEST(Reduce, ExactOnHardData) {
  for (const auto& values : hard_sums<TypeParam>(20'011))
    check_exact(values, std::array{33U, 256U});
}

TYPED_TEST(Reduce, ExactForEveryAlignmentAndGrid) {
  const auto values = random_floats<TypeParam>(20'011, 1, -20, 20);
  for (const std::size_t offset : {1U, 2U, 3U})
    check_exact(values, blocks, offset, offset * offset);
}

TYPED_TEST(Reduce, NonFiniteValuesAndSignedZeros) {
  using Limits = std::numeric_limits<TypeParam>;
  const TypeParam inf = Limits::infinity();
  for (const auto& [first, second] : {std::pair<TypeParam, TypeParam>{inf, 1},
                                      {-inf, 1},
                                      {inf, -inf},
                                      {Limits::quiet_NaN(), 1},
                                      {-Limits::quiet_NaN(), inf},
                                      {-0.0, 0}}) {
    std::vector<TypeParam> values(5000);
    values[1234] = first;
    values[4999] = second;
    check_exact(values, std::array{33U});
  }
  check_exact(std::vector<TypeParam>(10, inf), blocks);
}

TYPED_TEST(Reduce, InexactRungsTakeEveryElementOnce) {
  for (const std::size_t n : lengths()) {
    // Small whole numbers add without rounding, so even one lost element shows.
    std::vector<TypeParam> values;
    for (const std::uint8_t sample : random_samples<std::uint8_t>(n, 7))
      values.push_back(static_cast<TypeParam>(sample + 1));
    const ReduceJob job{dtype_of<TypeParam>, n, {values.data()}, true, false};
    const ReferenceTotals expected = reference_totals(job, pool());
    for (const gpu::Rung& rung : gpu::ladder(gpu::Family::reduce)) {
      for (const unsigned block : blocks) {
        SCOPED_TRACE(fmt::format("{}, n {}, block {}", rung.name, n, block));
        expect_totals<TypeParam>(reduce_on_gpu(values, job, launch_options(rung, block)), job,
                                 expected);
      }
    }
  }
}

}  // namespace
}  // namespace cudakit::test
