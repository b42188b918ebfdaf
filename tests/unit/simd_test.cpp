// CTest runs every test named Simd* once for each instruction set.
#include "cpu/simd.hpp"

#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

template <class T>
class SimdVectors : public testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(SimdVectors, Floats);

TYPED_TEST(SimdVectors, ElementwiseMatchesTheReferenceAtAnyAlignment) {
  const auto a = random_floats<TypeParam>(1100, 1, -150, 20);
  const auto b = random_floats<TypeParam>(1100, 2, -150, 20);
  for (const ElementOp op : {ElementOp::add, ElementOp::add_scalar, ElementOp::scale}) {
    for (const std::size_t n : {0U, 1U, 31U, 32U, 33U, 1031U}) {
      for (std::size_t offset = 0; offset < 4; ++offset) {
        std::vector<TypeParam> out(offset + n + 1, 77);
        const ElementwiseJob job{op,  dtype_of<TypeParam>, n, {Operand{&a[1]}, Operand{&b[offset]}},
                                 1.1, &out[offset]};
        cpu::elementwise(job, 0, n, offset % 2 == 1);
        EXPECT_EQ(find_mismatch(job, pool()), "");
        EXPECT_EQ(out.back(), 77);
      }
    }
  }
}

template <class T>
void check_reduce(const std::vector<T>& values) {
  const ReduceJob job{dtype_of<T>, values.size(), {values.data()}, true, true};
  expect_totals<T>(cpu::reduce(job, 0, job.n), job, reference_totals(job, pool()));
}

TYPED_TEST(SimdVectors, SumIsExactOnHardData) {
  for (const std::size_t n : {1U, 513U, 20'011U}) {
    for (const auto& values : hard_sums<TypeParam>(n)) check_reduce(values);
  }
}

TYPED_TEST(SimdVectors, NonFiniteValuesAndSignedZerosAnywhere) {
  using Limits = std::numeric_limits<TypeParam>;
  for (const TypeParam special : {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),
                                  -Limits::quiet_NaN(), TypeParam{-0.0}}) {
    for (const std::size_t at : {0U, 700U, 1030U}) {
      std::vector<TypeParam> values(1031);
      values[at] = special;
      check_reduce(values);
    }
  }
}

template <class Sample>
void check_brighten() {
  constexpr unsigned depth = 8 * sizeof(Sample);
  for (const Adjustment& adjustment : adjustments) {
    const ToneTable table(adjustment, depth);
    for (unsigned channels = 1; channels <= 4; ++channels) {
      const auto in = random_samples<Sample>(std::size_t{4099} * channels, channels);
      std::vector<Sample> out(in.size());
      EXPECT_EQ(cpu::brighten(in.data(), out.data(), 4099, channels, table),
                count_clipped(in.data(), in.size(), channels, adjustment));
      EXPECT_EQ(
          find_mismatch({in.data(), out.data(), {4099, 1, channels}, &table}, depth, adjustment),
          "");
    }
  }
}

TEST(SimdImages, BrightenMatchesTheReferenceAndCountsClipping) {
  check_brighten<std::uint8_t>();
  check_brighten<std::uint16_t>();
}

}  // namespace
}  // namespace cudakit::test
