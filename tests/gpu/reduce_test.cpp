#include <fmt/format.h>

#include "gpu/device_array.hpp"
#include "gpu/tuning.hpp"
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
  const auto scratch = DeviceArray<std::uint8_t>::output(stream, launch.scratch_bytes());
  const auto totals = DeviceArray<Totals>::output(stream, 1);
  launch.reduce(stream, in.data(), scratch.data(), totals.data());
  static_cast<void>(scratch.download());
  return totals.download()[0];
}

template <class T>
void check_exact(const std::vector<T>& values, std::span<const unsigned> block_sizes,
                 std::size_t offset = 0, std::optional<std::uint64_t> grid = {}) {
  ReduceJob job{dtype_of<T>, values.size(), {values.data()}};
  const ReferenceTally expected = reference_for(job);
  for (const unsigned block : block_sizes) {
    SCOPED_TRACE(fmt::format("n {}, block {}", values.size(), block));
    for (const AccumulatorSet keeps :
         {keeping<ExactSum>, keeping<Extremes>, keeping<ExactSum, Extremes>, keeping<Places>,
          keeping<ExactSum, Places>, keeping<ExactSum, ExactSquares>, everything}) {
      job.keeps = keeps;
      expect_totals(reduce_on_gpu(values, job, {.block = Block{block}, .grid = grid}, offset), job,
                    expected);
    }
  }
}

template <class T>
class ReduceTypes : public testing::Test {};
TYPED_TEST_SUITE(ReduceTypes, AllTypes);

TYPED_TEST(ReduceTypes, ExactOnAnyBits) {
  for (const std::size_t n : {std::size_t{1}, std::size_t{33}, lengths().back()}) {
    check_exact(random_elements<TypeParam>(n, n), std::array{33U, 256U}, 1);
  }
}

TYPED_TEST(ReduceTypes, TiesGoToTheFirstAndSumsDoNotOverflow) {
  for (const TypeParam value : {least_of<TypeParam>, most_of<TypeParam>}) {
    check_exact(std::vector(9001, value), std::array{64U}, 1, 2);
  }
}

TYPED_TEST(ReduceTypes, PlacesAreFoundAnywhereInATurn) {
  constexpr unsigned block = 33;
  constexpr std::size_t turn = block * tuning::reduce_loads * 16 / sizeof(TypeParam);
  for (const std::size_t at : {std::size_t{0}, turn / 2, turn - 1, turn + turn / 3, 3 * turn - 2}) {
    std::vector values(3 * turn, cast<TypeParam>(5));
    // Each again a little later, where a thread with an earlier start reads it.
    for (const std::size_t i : {at, at + turn / 5}) {
      if (i + 1 >= values.size()) continue;
      values[i] = cast<TypeParam>(4);
      values[i + 1] = cast<TypeParam>(6);
    }
    check_exact(values, std::array{block}, at % 2, 2);
  }
}

TYPED_TEST(ReduceTypes, InexactRungsTakeEveryElementOnce) {
  for (const std::size_t n : lengths()) {
    // Integers, and small whole floats, add without rounding, so even one lost element shows.
    auto values = random_elements<TypeParam>(n, 7);
    if constexpr (!std::is_integral_v<TypeParam>) {
      std::ranges::transform(random_samples<std::uint8_t>(n, 7), values.begin(),
                             [](int sample) { return cast<TypeParam>(sample + 1); });
    }
    const ReduceJob job{dtype_of<TypeParam>, n, {values.data()}};
    const ReferenceTally expected = reference_for(job);
    for (const gpu::Rung& rung : gpu::ladder(Family::reduce)) {
      for (const unsigned block : blocks) {
        if (small_inputs() && block != 33) continue;
        SCOPED_TRACE(fmt::format("{}, n {}, block {}", rung.name, n, block));
        expect_totals(reduce_on_gpu(values, job, launch_options(rung, block)), job, expected);
      }
    }
  }
}

template <class T>
class ReduceFloats : public testing::Test {};
using AllFloats = testing::Types<Half, BFloat16, float, double>;
TYPED_TEST_SUITE(ReduceFloats, AllFloats);

// A rounded result would hide the loss of a small value's last bit.
TYPED_TEST(ReduceFloats, NoBitIsLostAtAnySpreadOfExponents) {
  const int top = std::is_same_v<TypeParam, Half> ? 14 : 20;
  const std::vector<double> fractions = random_floats<double>(8200, 1);
  for (int spread = 0; spread < 56; spread += small_inputs() ? 9 : 1) {
    std::vector<TypeParam> values;
    Totals expected;
    for (const double fraction : fractions) {
      const int exponent = values.size() % 7 == 0 ? top - spread : top;
      values.push_back(cast<TypeParam>(std::ldexp(1.5 + fraction / 2, exponent)));
      expected.sum.add(cast<double>(values.back()));
      expected.squares.add_square_of(cast<double>(values.back()));
    }
    ReduceJob job{dtype_of<TypeParam>, values.size(), {values.data()}};
    job.keeps = keeping<ExactSum, ExactSquares>;
    const Totals found = reduce_on_gpu(values, job, {.block = Block{33}, .grid = 2});
    EXPECT_EQ((found.sum.value() - expected.sum.value()).rounded(), 0) << spread;
    EXPECT_EQ((found.squares.value() - expected.squares.value()).rounded(), 0) << spread;
  }
}

// A whole turn's values then share a sign, or differ in nothing else.
TYPED_TEST(ReduceFloats, ExtremesOfValuesOnOneSideOfZero) {
  for (const auto& [first, second] : {std::pair{2.0, 3.0},
                                      {-2.0, -3.0},
                                      {0.0, -0.0},
                                      {-0.0, -0.0},
                                      {0.0, 2.0},
                                      {-0.0, -2.0},
                                      {-0.0, 2.0},
                                      {0.0, -2.0}}) {
    for (const std::size_t at : {1000U, 1001U}) {
      std::vector values(4224, cast<TypeParam>(first));
      values[at] = cast<TypeParam>(second);
      check_exact(values, std::array{33U});
    }
  }
}

TYPED_TEST(ReduceFloats, OneValueThatIsNotFiniteDecides) {
  for (const double special : {HUGE_VAL, -HUGE_VAL, std::nan("")}) {
    std::vector values(9001, cast<TypeParam>(3));
    values[1234] = cast<TypeParam>(special);
    check_exact(values, std::array{33U});
  }
}

template <class T>
class Reduce : public testing::Test {};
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

}  // namespace
}  // namespace cudakit::test
