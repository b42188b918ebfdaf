// What the CPU's and the GPU's results are both held to.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "array/reference.hpp"
#include "base/machine.hpp"
#include "image/reference.hpp"

namespace cudakit::test {

inline ThreadPool& pool() {
  static ThreadPool threads(usable_cores());
  return threads;
}

template <class T>
void expect_totals(const Totals& found, const ReduceJob& job, const ReferenceTotals& expected) {
  if (job.wants_sum) {
    EXPECT_PRED2(same_value, found.sum.rounded(), expected.sum);
  }
  if (!job.wants_extremes || job.n == 0) return;
  EXPECT_PRED2(same_value, found.extremes.values<T>().min, expected.min);
  EXPECT_PRED2(same_value, found.extremes.values<T>().max, expected.max);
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
