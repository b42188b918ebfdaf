// The exact sum at SIMD speed. A block of values is cut into slices of bits, each narrow enough
// that plain double additions cannot round; only the slices' sums go to the wide accumulator.
#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/dispatch.hpp"
#include "cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;

/// A sum of 2^9 values needs this many bits above the largest of them.
constexpr int headroom = 9;
constexpr std::size_t block_size = 1 << headroom;
/// Beyond this many slices, adding the values one by one is quicker.
constexpr int most_slices = 12;
/// In bytes. The passes over a block hide its successors' loads from the hardware prefetcher.
constexpr std::size_t prefetch_distance = 4096;

HWY_INLINE hn::Vec<Doubles> load_doubles(const double* values) {
  return hn::LoadU(Doubles(), values);
}

HWY_INLINE hn::Vec<Doubles> load_doubles(const float* values) {
  return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), values));
}

HWY_INLINE double total_of(hn::Vec<Doubles> lanes) {
  return hn::GetLane(hn::SumOfLanes(Doubles(), lanes));
}

HWY_INLINE void prefetch_ahead(const void* address) {
  // As an integer, because the address may lie past the end of the array.
  hwy::Prefetch(
      reinterpret_cast<const char*>(reinterpret_cast<std::uintptr_t>(address) + prefetch_distance));
}

/// The biased exponent of the block's largest magnitude: 0x7ff if any value is not finite.
int largest_exponent(const double* values) {
  const Doubles tag;
  // With the mantissa cleared, a NaN compares as an infinity.
  const auto exponent = hn::Set(tag, std::numeric_limits<double>::infinity());
  auto even = hn::Zero(tag);
  auto odd = hn::Zero(tag);
  for (std::size_t i = 0; i < block_size; i += 2 * hn::Lanes(tag)) {
    even = hn::Max(even, hn::And(load_doubles(values + i), exponent));
    odd = hn::Max(odd, hn::And(load_doubles(values + i + hn::Lanes(tag)), exponent));
  }
  const double largest = hn::GetLane(hn::MaxOfLanes(tag, hn::Max(even, odd)));
  return static_cast<int>(reinterpret_bits<std::uint64_t>(largest) >> 52);
}

/// Adding this and taking it away again rounds a value of that exponent, or less, to one slice.
double cut_for(int exponent) {
  return reinterpret_bits<double>(
      static_cast<std::uint64_t>(std::max(exponent + headroom, 1)) << 52 | std::uint64_t{1} << 51);
}

/// Moves the top two slices of `values` into `sum`, and says whether `rest` still holds anything.
bool take_two_slices(const double* values, int exponent, double* rest, ExactSum& sum) {
  const Doubles tag;
  const auto upper_cut = hn::Set(tag, cut_for(exponent));
  const auto lower_cut = hn::Set(tag, cut_for(exponent + headroom - 53));
  auto upper_sum = hn::Zero(tag);
  auto lower_sum = hn::Zero(tag);
  auto left_over = hn::Zero(tag);
  for (std::size_t i = 0; i < block_size; i += hn::Lanes(tag)) {
    prefetch_ahead(values + i);
    auto value = load_doubles(values + i);
    const auto upper = hn::Sub(hn::Add(value, upper_cut), upper_cut);
    value = hn::Sub(value, upper);
    const auto lower = hn::Sub(hn::Add(value, lower_cut), lower_cut);
    value = hn::Sub(value, lower);
    upper_sum = hn::Add(upper_sum, upper);
    lower_sum = hn::Add(lower_sum, lower);
    left_over = hn::Or(left_over, value);
    hn::StoreU(value, tag, rest + i);
  }
  sum.add(total_of(upper_sum));
  sum.add(total_of(lower_sum));
  return !hn::AllTrue(tag, hn::Eq(left_over, hn::Zero(tag)));
}

void sum_block(const double* values, ExactSum& sum) {
  HWY_ALIGN double rest[block_size];
  for (int slices = 0; slices < most_slices; slices += 2) {
    const int exponent = largest_exponent(values);
    if (exponent + headroom >= 0x7fe) break;  // The cut itself would overflow.
    if (!take_two_slices(values, exponent, rest, sum)) return;
    values = rest;
  }
  for (std::size_t i = 0; i < block_size; ++i) sum.add(values[i]);
}

/// Floats with close exponents, as nearly all are, make one slice as they stand.
void sum_block(const float* values, ExactSum& sum) {
  constexpr unsigned widest_spread = 53 - 24 - headroom;
  const hn::ScalableTag<std::uint32_t> words;
  const hn::ScalableTag<float> floats;
  const std::size_t lanes = hn::Lanes(Doubles());
  auto largest = hn::Zero(words);
  auto smallest = hn::Set(words, ~0U);
  auto even = hn::Zero(Doubles());
  auto odd = hn::Zero(Doubles());
  for (std::size_t i = 0; i < block_size; i += 2 * lanes) {
    prefetch_ahead(values + i);
    for (std::size_t k = 0; k < 2 * lanes; k += hn::Lanes(floats)) {
      const auto magnitude =
          hn::ShiftLeft<1>(hn::BitCast(words, hn::LoadU(floats, values + i + k)));
      largest = hn::Max(largest, magnitude);
      smallest = hn::Min(smallest, hn::Sub(magnitude, hn::Set(words, 1)));  // Zero wraps round.
    }
    even = hn::Add(even, load_doubles(values + i));
    odd = hn::Add(odd, load_doubles(values + i + lanes));
  }
  if (hn::GetLane(hn::MaxOfLanes(words, largest)) >> 24 <=
      (hn::GetLane(hn::MinOfLanes(words, smallest)) >> 24) + widest_spread) {
    sum.add(total_of(hn::Add(even, odd)));
    return;
  }
  HWY_ALIGN double widened[block_size];
  for (std::size_t i = 0; i < block_size; i += lanes) {
    hn::Store(load_doubles(values + i), Doubles(), widened + i);
  }
  sum_block(widened, sum);
}

template <class T>
Extremes extremes_of(const T* values, std::size_t n) {
  using Key = OrderKey<T>;
  const hn::ScalableTag<Key> keys;
  auto low = hn::Set(keys, std::numeric_limits<Key>::max());
  auto high = hn::Set(keys, std::numeric_limits<Key>::min());
  const auto magnitude = low;
  std::size_t i = 0;
  for (; i + hn::Lanes(keys) <= n; i += hn::Lanes(keys)) {
    prefetch_ahead(values + i);
    const auto bits = hn::BitCast(keys, hn::LoadU(hn::ScalableTag<T>(), values + i));
    const auto key = hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), magnitude));
    low = hn::Min(low, key);
    high = hn::Max(high, key);
  }
  Key lowest = hn::GetLane(hn::MinOfLanes(keys, low));
  Key highest = hn::GetLane(hn::MaxOfLanes(keys, high));
  for (; i < n; ++i) {
    lowest = std::min(lowest, order_key(values[i]));
    highest = std::max(highest, order_key(values[i]));
  }
  return Extremes::of_keys(lowest, highest);
}

template <class T>
Totals reduce_values(const T* values, std::size_t n, const ReduceJob& job) {
  constexpr std::size_t cached = 8 * block_size;  // The second pass finds this much in L1.
  Totals totals;
  for (std::size_t first = 0; first < n; first += cached) {
    const std::size_t end = std::min(first + cached, n);
    if (job.wants_sum) {
      std::size_t i = first;
      for (; i + block_size <= end; i += block_size) sum_block(values + i, totals.sum);
      for (; i < end; ++i) totals.sum.add(values[i]);
    }
    if (job.wants_extremes) totals.extremes.merge(extremes_of(values + first, end - first));
  }
  return totals;
}

Totals reduce(const ReduceJob& job, std::size_t first, std::size_t count) {
  return with_type(job.dtype, [&]<class T>(T) {
    return reduce_values(static_cast<const T*>(job.operand.data) + first, count, job);
  });
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

Totals reduce(const ReduceJob& job, std::size_t first, std::size_t count) {
  return CUDAKIT_DISPATCH(reduce)(job, first, count);
}

}  // namespace cudakit::cpu
#endif
