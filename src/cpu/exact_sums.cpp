// The exact sum at SIMD speed. A block of values is cut into slices of bits, each narrow enough
// that plain double additions cannot round; only the slices' sums go to the wide accumulator.
#include "cpu/exact_sums.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/exact_sums.cpp"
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
template <class Sum>
bool take_two_slices(const double* values, int exponent, double* rest, Sum& sum) {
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

template <class Sum>
void sum_block(const double* values, Sum& sum) {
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

void sum_block(const Half* values, ExactSum& sum) {
  HWY_ALIGN float widened[block_size];
  for (std::size_t i = 0; i < block_size; ++i) widened[i] = widen(values[i]);
  auto total = hn::Zero(Doubles());  // Halves span only 40 bits, so this cannot round.
  for (std::size_t i = 0; i < block_size; i += hn::Lanes(Doubles())) {
    total = hn::Add(total, load_doubles(widened + i));
  }
  sum.add(total_of(total));
}

void sum_block(const BFloat16* values, ExactSum& sum) {
  HWY_ALIGN float widened[block_size];
  for (std::size_t i = 0; i < block_size; ++i) widened[i] = widen(values[i]);
  sum_block(widened, sum);
}

template <class T>
void sum_floats(const T* values, std::size_t n, ExactSum& sum) {
  std::size_t i = 0;
  for (; i + block_size <= n; i += block_size) sum_block(values + i, sum);
  for (; i < n; ++i) sum.add(cast<double>(values[i]));
}

/// At most 2^15 of them. The compiler makes SIMD of these loops.
template <class T>
__int128_t sum_integers(const T* values, std::size_t n) {
  if constexpr (sizeof(T) < 8) {
    Widened<T> sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += values[i];
    return sum;
  } else {
    T upper = 0;
    T lower = 0;
    for (std::size_t i = 0; i < n; ++i) {
      upper += values[i] >> 32;
      lower += values[i] & 0xffffffff;
    }
    return __int128_t{upper} * (std::int64_t{1} << 32) + lower;
  }
}

void add_sum(const ReduceJob& job, ExactSum& sum) {
  with_type(job.dtype, [&]<class T>(T) {
    const T* values = static_cast<const T*>(job.operand.data);
    if constexpr (std::is_integral_v<T>) {
      for (const double part : IntegerParts(sum_integers(values, job.n)).parts) sum.add(part);
    } else {
      sum_floats(values, job.n, sum);
    }
  });
}

/// Floats' squares are doubles, and doubles' are pairs of them, which are summed as any others are.
template <class T>
void square_block(const T* values, std::size_t n, ExactSquares& squares) {
  HWY_ALIGN double parts[block_size];
  std::fill(parts + n, parts + block_size, 0);
  if constexpr (std::is_same_v<T, double>) {
    std::uint64_t needs_scaling = 0;
    for (std::size_t i = 0; i < n; ++i) {
      const double size = std::fabs(values[i]);
      needs_scaling |=
          ((size > most_plain_root) | ((size < least_plain_root) & (size != 0))) ? 1U : 0U;
      parts[i] = std::fma(values[i], values[i], -(values[i] * values[i]));
    }
    if (needs_scaling != 0) {
      for (std::size_t i = 0; i < n; ++i) squares.add_square_of(values[i]);
      return;
    }
    sum_block(parts, squares);
  }
  for (std::size_t i = 0; i < n; ++i) parts[i] = cast<double>(values[i]) * cast<double>(values[i]);
  sum_block(parts, squares);
}

/// At most 2^15 of them.
template <class T>
IntegerSquares square_integers(const T* values, std::size_t n) {
  IntegerSquares squares;
  if constexpr (sizeof(T) == 8) {
    for (std::size_t i = 0; i < n; ++i) squares.add_square_of(values[i]);
  } else {
    std::uint64_t upper = 0;
    std::uint64_t lower = 0;
    for (std::size_t i = 0; i < n; ++i) {
      const auto square =
          static_cast<std::make_unsigned_t<Widened<T>>>(Widened<T>{values[i]} * values[i]);
      upper += std::uint64_t{square} >> 32;
      lower += square & 0xffffffff;
    }
    squares.add((__uint128_t{upper} << 32) + lower);
  }
  return squares;
}

void add_squares(const ReduceJob& job, ExactSquares& squares) {
  with_type(job.dtype, [&]<class T>(T) {
    const T* values = static_cast<const T*>(job.operand.data);
    if constexpr (std::is_integral_v<T>) {
      square_integers(values, job.n).for_each_part([&](double part) { squares.add(part); });
    } else {
      for (std::size_t i = 0; i < job.n; i += block_size)
        square_block(values + i, std::min<std::size_t>(block_size, job.n - i), squares);
    }
  });
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

void add_sum(const ReduceJob& job, ExactSum& sum) {
  CUDAKIT_DISPATCH(add_sum)(job, sum);
}

void add_squares(const ReduceJob& job, ExactSquares& squares) {
  CUDAKIT_DISPATCH(add_squares)(job, squares);
}

}  // namespace cudakit::cpu
#endif
