// What the CPU's and the GPU's results are both held to.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "array/reference/reference.hpp"
#include "array/text/number_text.hpp"
#include "base/threads/machine.hpp"
#include "image/pixels/reference.hpp"

namespace cudakit::test {

inline ThreadPool& pool() {
  static ThreadPool threads(usable_cores());
  return threads;
}

using AllTypes =
    testing::Types<Half, BFloat16, float, double, std::int8_t, std::int16_t, std::int32_t,
                   std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>;
using Floats = testing::Types<float, double>;

constexpr AccumulatorSet everything = [] {
  AccumulatorSet all;
  for (const ReductionOp& op : reduction_ops) all.bits |= op.needs.bits;
  return all;
}();

inline ReferenceTally reference_for(ReduceJob job) {
  job.keeps = everything;
  return {job, pool()};
}

inline void expect_totals(const Totals& totals, const ReduceJob& job,
                          const ReferenceTally& reference) {
  for (const ReductionOp& op : reduction_ops) {
    const Reduction reduction = op.reduction;
    if (op.answer == nullptr || !job.keeps.covers(op.needs) || (job.n == 0 && op.needs_a_value))
      continue;
    const Answer found = op.answer({totals, job.dtype, job.n});
    const Answer expected = reference.answer(reduction, job.dtype);
    EXPECT_TRUE(is_right(reduction, found, expected))
        << name_of(reduction) << " is " << format_answer(found, DType::f64) << ", not "
        << format_answer(expected, DType::f64);
  }
}

/// `at` is what the backend returned. The reference finds the first overflow as a mismatch.
inline void expect_result(ElementwiseJob job, std::uint64_t at) {
  if (at == no_overflow) {
    EXPECT_EQ(find_mismatch(job, pool()), "");
    return;
  }
  ASSERT_LT(at, job.n);
  EXPECT_TRUE(find_mismatch(job.part(at, 1), pool()).ends_with("an overflow")) << at;
  for (std::uint64_t i = 0; i < at; ++i) {
    ASSERT_FALSE(find_mismatch(job.part(i, 1), pool()).ends_with("an overflow"))
        << i << " is before " << at;
  }
}

/// Clipping at the top, at both ends, nowhere, and everywhere.
constexpr std::array<Adjustment, 5> adjustments{{{.factor = 1.2},
                                                 {.factor = 1.7, .offset = -40},
                                                 {.factor = 0.5},
                                                 {.offset = 300},
                                                 {.offset = -300}}};

/// For adjustments of a factor and an offset.
template <class Sample>
std::uint64_t count_clipped(const Sample* in, std::size_t n, unsigned channels,
                            const Adjustment& adjustment) {
  constexpr double max = std::numeric_limits<Sample>::max();
  std::uint64_t clipped = 0;
  for (std::size_t i = 0; i < n; ++i) {
    if (channels % 2 == 0 && i % channels == channels - 1) continue;
    const double value =
        std::floor(in[i] * adjustment.factor + adjustment.offset * max / 255 + 0.5);
    if (value < 0 || value > max) ++clipped;
  }
  return clipped;
}

}  // namespace cudakit::test
