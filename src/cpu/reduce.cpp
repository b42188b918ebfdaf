// One pass over some elements, which fills any set of accumulators.
#include <algorithm>
#include <optional>

#include "cpu/dispatch.hpp"
#include "cpu/exact_sums.hpp"
#include "cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {

template <class T>
Extremes extremes_of(const T* values, std::size_t n) {
  BitsOf<T> lowest = most_of<BitsOf<T>>;
  BitsOf<T> highest = least_of<BitsOf<T>>;
  for (std::size_t i = 0; i < n; ++i) {
    const BitsOf<T> key = reorder<T>(reinterpret_bits<BitsOf<T>>(values[i]));
    lowest = key < lowest ? key : lowest;
    highest = key > highest ? key : highest;
  }
  return Extremes::of_keys(lowest, highest);
}

/// From the start of the stretch that holds the best rank, to the element itself.
template <class T>
void pinpoint(const T* values, Place& place, std::uint64_t Extremes::* rank) {
  if (!place.found()) return;
  std::size_t i = place.index();
  while (ranks_of(values[i]).*rank != place.rank) ++i;
  place = Place::at(i, place.rank);
}

/// Gives each accumulator a stretch of values in turn, while they are in the L1 cache.
template <class T>
struct Stretch {
  static constexpr std::size_t longest = 4096;
  const T* values;
  std::size_t count;
  std::size_t first;
  std::optional<Extremes> found{};

  template <class Accumulator>
  void add_to(Accumulator& accumulator) {
    for (std::size_t i = 0; i < count; ++i) accumulator.add(values[i]);
  }

  void add_to(ExactSum& sum) { cpu::add_sum({dtype_of<T>, count, {values}}, sum); }
  void add_to(ExactSquares& squares) { cpu::add_squares({dtype_of<T>, count, {values}}, squares); }

  void add_to(NonFinites& total) {
    if constexpr (!std::is_integral_v<T>) {
      const Extremes& ends = extremes();
      if (is_finite(ends.lowest<T>()) && is_finite(ends.highest<T>())) return;
      for (std::size_t i = 0; i < count; ++i) total.add(values[i], first + i);
    }
  }

  void add_to(Extremes& total) { total.merge(extremes()); }
  void add_to(Places& total) { total.merge(Places::at(first, extremes().template ranks<T>())); }

  const Extremes& extremes() { return found ? *found : found.emplace(extremes_of(values, count)); }
};

template <class T>
Totals reduce_values(const T* values, std::size_t n, AccumulatorSet keeps) {
  Totals totals;
  for (std::size_t first = 0; first < n; first += Stretch<T>::longest) {
    Stretch<T> stretch{values + first, std::min(Stretch<T>::longest, n - first), first};
    Totals::for_each_member([&]<class Accumulator>(Accumulator Totals::* member) {
      if (keeps.has<Accumulator>()) stretch.add_to(totals.*member);
    });
  }
  pinpoint(values, totals.places.lowest, &Extremes::depth);
  pinpoint(values, totals.places.highest, &Extremes::height);
  return totals;
}

Totals reduce(const ReduceJob& job) {
  return with_type(job.dtype, [&]<class T>(T) {
    return reduce_values(static_cast<const T*>(job.operand.data), job.n, job.keeps);
  });
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

Totals reduce(const ReduceJob& job) {
  return CUDAKIT_DISPATCH(reduce)(job);
}

}  // namespace cudakit::cpu
#endif
