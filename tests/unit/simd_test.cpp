// CTest runs every test named Simd* once for each instruction set.
#include "cpu/simd.hpp"

#include "support/oracle.hpp"
#include "support/random_data.hpp"

namespace cudakit::test {
namespace {

template <class T>
void check_reduce(const std::vector<T>& values) {
  const ReduceJob job{dtype_of<T>, values.size(), {values.data()}, everything};
  expect_totals(cpu::reduce(job), job, reference_for(job));
}

template <class T>
class SimdVectors : public testing::Test {};
TYPED_TEST_SUITE(SimdVectors, AllTypes);

template <class T>
void check_elementwise(ElementOp op, Overflow overflow, std::size_t n, std::size_t offset) {
  const auto a = random_elements<T>(n + 2, 1);
  const auto b = random_elements<T>(n + 4, 2);
  std::vector<T> out(offset + n + 1, cast<T>(77));
  const ElementwiseJob job{op,
                           dtype_of<T>,
                           n,
                           {Operand{&a[1]}, Operand{&b[offset]}},
                           AnyElement::of(cast<T>(3.1)),
                           &out[offset],
                           overflow};
  expect_result(job, cpu::elementwise(job, offset % 2 == 1));
  EXPECT_EQ(cast<double>(out.back()), 77);
}

TYPED_TEST(SimdVectors, ElementwiseMatchesTheReferenceAtAnyAlignment) {
  for (const Operation& facts : element_ops) {
    const ElementOp op = facts.op;
    for (const Overflow overflow : {Overflow::error, Overflow::wrap, Overflow::saturate}) {
      for (const std::size_t n : {0U, 1U, 31U, 32U, 33U, 9031U}) {
        for (const std::size_t offset : {0U, 1U, 2U, 3U})
          check_elementwise<TypeParam>(op, overflow, n, offset);
      }
    }
  }
}

TYPED_TEST(SimdVectors, EveryReductionMatchesTheReference) {
  for (const std::size_t n : {0U, 1U, 513U, 20'011U})
    check_reduce(random_elements<TypeParam>(n, n));
  if constexpr (std::is_integral_v<TypeParam>) {
    check_reduce(std::vector(20'011, least_of<TypeParam>));
    check_reduce(std::vector(20'011, most_of<TypeParam>));
  }
}

template <class T>
class SimdFloats : public testing::Test {};
TYPED_TEST_SUITE(SimdFloats, Floats);

TYPED_TEST(SimdFloats, SumIsExactOnHardData) {
  for (const std::size_t n : {1U, 513U, 20'011U}) {
    for (const auto& values : hard_sums<TypeParam>(n)) check_reduce(values);
  }
}

template <class T>
void check_special_values() {
  using Limits = std::numeric_limits<float>;
  for (const float special : {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),
                              -Limits::quiet_NaN(), -0.0F}) {
    for (const std::size_t at : {0U, 700U, 5030U}) {
      std::vector<T> values(5031);
      values[at] = cast<T>(special);
      check_reduce(values);
    }
  }
}

TEST(SimdSpecialValues, AreFoundAnywhere) {
  check_special_values<Half>();
  check_special_values<float>();
  check_special_values<double>();
}

TEST(SimdHalves, EveryOneScalesAsTheReferenceDoes) {
  std::vector<Half> all(1 << 16);
  for (std::size_t i = 0; i < all.size(); ++i) all[i].bits = static_cast<std::uint16_t>(i);
  std::vector<Half> out(all.size());
  for (const double factor : {1.0, 0.5, 1.001, -3.3, 1e-4, 6e4}) {
    const ElementwiseJob job{ElementOp::scale,
                             DType::f16,
                             all.size(),
                             {Operand{all.data()}},
                             AnyElement::of(to_half(factor)),
                             out.data()};
    expect_result(job, cpu::elementwise(job, false));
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

TEST(SimdImages, EveryByteFindsItsOwnEntryInEveryLane) {
  const ToneTable same({.factor = 1}, 8);
  std::vector<std::uint8_t> in(257 * 256);  // An odd period moves each value through the lanes.
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = static_cast<std::uint8_t>(i % 257);
  std::vector<std::uint8_t> out(in.size());
  EXPECT_EQ(cpu::brighten(in.data(), out.data(), in.size(), 1, same), 0);
  EXPECT_EQ(out, in);
}

/// Against bits that are written out, since the reference would be flushed to zero alike.
template <class T, class Bits>
void check_subnormals() {
  const std::vector<T> in(1031, reinterpret_bits<T>(Bits{3}));
  std::vector<T> out(in.size());
  cpu::elementwise({ElementOp::add,
                    dtype_of<T>,
                    in.size(),
                    {Operand{in.data()}, Operand{in.data()}},
                    {},
                    out.data()},
                   false);
  for (const T sum : out) ASSERT_EQ(reinterpret_bits<Bits>(sum), 6);
}

TEST(SimdSubnormals, AreNotFlushedToZero) {
  check_subnormals<Half, std::uint16_t>();
  check_subnormals<float, std::uint32_t>();
  check_subnormals<double, std::uint64_t>();
}

}  // namespace
}  // namespace cudakit::test
