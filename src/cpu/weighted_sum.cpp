// A weighted sum, a block of totals at a time. The compiler makes SIMD of the loops over doubles.
#include <algorithm>

#include "cpu/dispatch.hpp"
#include "cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/weighted_sum.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {

HWY_INLINE void divide_totals(const WeightedJob& job, double* totals, std::size_t first,
                              std::size_t count) {
  const Finish finish = job.finish;
  unsigned non_finite = 0;
  for (std::size_t i = 0; i < count; ++i) {
    totals[i] = quotient(totals[i], finish);
    non_finite += is_finite(totals[i]) ? 0 : 1;
  }
  for (std::size_t i = 0; finish.shrink != 0 && non_finite > 0 && i < count; ++i) {
    if (!is_finite(totals[i]))
      totals[i] = mean_of_large_values(job.terms.data(), job.terms.size(), first + i, finish);
  }
}

template <class Total>
std::uint64_t weigh_in(const WeightedJob& job, std::size_t start, std::size_t end) {
  constexpr std::size_t block_size = 2048;
  HWY_ALIGN Total totals[block_size];
  const Finish finish = job.finish;
  std::uint64_t first_overflow = no_overflow;
  for (std::size_t first = start; first < end; first += block_size) {
    const std::size_t count = std::min(block_size, end - first);
    std::fill_n(totals, count, empty_total<Total>());
    for (const Term& term : job.terms) {
      with_type(term.dtype, [&, weight = term.weight.as<Total>()]<class T>(T) {
        const T* values = static_cast<const T*>(term.data) + first;
        for (std::size_t i = 0; i < count; ++i) totals[i] += weighted(values[i], weight);
      });
    }
    if constexpr (std::is_same_v<Total, double>) divide_totals(job, totals, first, count);
    with_type(finish.dtype, [&]<class T>(T) {
      T* out = static_cast<T*>(job.out) + first;
      for (std::size_t i = 0; i < count; ++i) {
        const Outcome<T> outcome = finished<T>(totals[i], finish);
        out[i] = outcome.value;
        if (outcome.overflowed) first_overflow = std::min<std::uint64_t>(first_overflow, first + i);
      }
    });
  }
  return finish.may_fail() ? first_overflow : no_overflow;
}

std::uint64_t weigh_doubles(const WeightedJob& job, std::size_t start, std::size_t end) {
  return weigh_in<double>(job, start, end);
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

std::uint64_t weighted_sum(const WeightedJob& job, std::size_t first, std::size_t count) {
  // No instruction set has anything for 128-bit integers.
  if (job.finish.exact) return HWY_STATIC_DISPATCH(weigh_in)<__int128_t>(job, first, first + count);
  return CUDAKIT_DISPATCH(weigh_doubles)(job, first, first + count);
}

}  // namespace cudakit::cpu
#endif
