// A thread's exact sums of a few values at a time. It keeps in doubles what they can hold without
// rounding, and gives the rest to its `Block`, a BlockAccumulator.
#pragma once

#include <bit>

#include "block/block_accumulator.cuh"
#include "core/element.hpp"
#include "core/exact_squares.hpp"

namespace cudakit::kernels {

template <class Block>
class RunningSum {
 public:
  __device__ void add(double value) {
    const double sum = held_ + value;
    // Taking the larger of the two away again is exact, and so shows any rounding.
    if (sum - held_ == value && sum - value == held_) {
      held_ = sum;
    } else {
      flush();
      held_ = value;
    }
  }

  __device__ void flush() const { Block::add_by_call(held_); }

 private:
  double held_ = 0;
};

/// The biased exponents of the largest of some values, and of the smallest that is not zero. Those
/// of 16-bit floats are biased as a float's.
struct Exponents {
  int largest;
  int smallest;

  template <ShortFloat T, unsigned Count>
  __device__ explicit Exponents(const T (&values)[Count]) {
    constexpr unsigned below = 15 + significant_bits<T>;
    constexpr int rebias = std::is_same_v<T, Half> ? 127 - 15 : 0;
    unsigned pairs[(Count + 1) / 2] = {};
    memcpy(pairs, values, sizeof values);
    unsigned most = 0;
    unsigned least = ~0U;
    for (const unsigned pair : pairs) {
      most = __vmaxu2(most, pair & 0x7fff7fff);
      least = __viaddmin_u16x2(pair & 0x7fff7fff, ~0U, least);
    }
    largest = static_cast<int>(max(most, most << 16) >> below) + rebias;
    smallest = static_cast<int>(min(least, least << 16) >> below) + rebias;
  }

  template <class T, unsigned Count>
  __device__ explicit Exponents(const T (&values)[Count]) {
    unsigned most = 0;
    unsigned least = ~0U;
    for (const T value : values) {
      most = max(most, magnitude_of(value));
      least = min(least, magnitude_of(value) - 1);  // Zero wraps round, and so is left out.
    }
    largest = static_cast<int>(most >> (sizeof(T) == 4 ? 24 : 21));
    smallest = static_cast<int>(least >> (sizeof(T) == 4 ? 24 : 21));
  }

  [[nodiscard]] __device__ bool lie_within(int spread) const {
    return largest <= smallest + spread;
  }

 private:
  /// The first 32 bits after the sign. They are 0 only for a zero.
  __device__ static unsigned magnitude_of(float value) { return __float_as_uint(value) * 2; }
  __device__ static unsigned magnitude_of(double value) {
    return static_cast<unsigned>(__double2hiint(value)) * 2 +
           min(static_cast<unsigned>(__double2loint(value)), 1U);
  }
};

/// Adding this to a smaller number rounds it to the last place of that biased exponent.
__device__ inline double cut_at(int exponent) {
  return __hiloint2double(exponent << 20 | 1 << 19, 0);
}

/// In one instruction, where the GPU has one.
template <class T>
__device__ double to_double(T value) {
  double wide = cast<float>(value);
  if constexpr (std::is_same_v<T, Half>) asm("cvt.f64.f16 %0, %1;" : "=d"(wide) : "h"(value.bits));
#if __CUDA_ARCH__ >= 900
  if constexpr (std::is_same_v<T, BFloat16>)
    asm("cvt.f64.bf16 %0, %1;" : "=d"(wide) : "h"(value.bits));
#endif
  return wide;
}

/// The bits that a sum of so many values may gain.
template <unsigned Count>
constexpr int carries = std::bit_width(Count - 1);

template <class Block>
class FloatSum {
  static constexpr int headroom = 3 + 8;  // For the carries of 8 doubles, and of the turns to come.

 public:
  static constexpr int close = 52 - 3 - headroom;

  /// Where their exponents are close, as they nearly always are, a double has enough spare bits.
  template <class T, unsigned Count>
  __device__ void add(const T (&values)[Count]) {
    const Exponents exponents(values);
    // Halves span so little that they always fit. An infinity or a NaN gives the right sum too.
    if (Count == 1 || std::is_same_v<T, Half> ||
        exponents.lie_within(53 - significant_bits<T> - carries<Count>) ||
        exponents.largest == 0xff) {
      double sum = 0;
      for (const T value : values) sum += cast<float>(value);
      upper_.add(sum);
    } else {
#pragma unroll  // A run-time index would move the values from registers to memory.
      for (unsigned i = 0; i < Count; ++i) Block::add_finite(cast<float>(values[i]));
    }
  }

  template <unsigned Count>
  __device__ void add(const double (&values)[Count]) {
    const Exponents exponents(values);
    if (exponents.lie_within(close) && exponents.largest + headroom < 0x7fe) {
      add_close(values, exponents.largest);
    } else {
#pragma unroll
      for (unsigned i = 0; i < Count; ++i) Block::add(values[i]);
    }
  }

  /// Doubles have no spare bits, so each is cut in two at the same place, and the upper and lower
  /// parts are summed apart. No exponent is above `largest`, and no bit below the last of a double
  /// whose exponent is `close` less.
  template <unsigned Count>
  __device__ void add_close(const double (&values)[Count], int largest) {
    static_assert(Count <= 8);
    const double cut = cut_at(largest + headroom);
    double upper = cut;
    double lower = 0;
    for (const double value : values) {
      const double before = upper;
      upper += value;
      lower += value - (upper - before);
    }
    add_parts(upper - cut, lower);
  }

  __device__ void add_exact(double sum) { upper_.add(sum); }

  __device__ void add_parts(double upper, double lower) {
    upper_.add(upper);
    lower_.add(lower);
  }

  __device__ void flush() const {
    upper_.flush();
    lower_.flush();
  }

 private:
  RunningSum<Block> upper_;
  RunningSum<Block> lower_;
};

/// It adds the values to their plain `sum` too, since the two can share work.
template <class Block, class SumBlock>
class FloatSquares {
 public:
  /// A float's square has 48 bits, and is cut in two as a double is, by a fused multiply-add.
  template <class T, unsigned Count>
  __device__ void add(const T (&values)[Count], FloatSum<SumBlock>& sum) {
    constexpr int headroom = carries<Count> + 6;
    const Exponents exponents(values);
    const double cut = cut_at(2 * (exponents.largest - 126) + 1023 + headroom);
    if (ShortFloat<T> && exponents.lie_within((53 - 2 * significant_bits<T> - carries<Count>) / 2))
      return add_short(values, cut, sum);
    sum.add(values);
    if (!exponents.lie_within((105 - 2 * significant_bits<T> - headroom - carries<Count>) / 2)) {
#pragma unroll
      for (unsigned i = 0; i < Count; ++i) add_square_by_call(cast<float>(values[i]));
      return;
    }
    double upper = cut;
    double lower = 0;
    for (const T narrow : values) {
      const double value = cast<float>(narrow);
      const double before = upper;
      upper = fma(value, value, upper);
      lower += fma(value, value, before - upper);
    }
    highs_.add_parts(upper - cut, lower);
  }

  /// A double's square is two doubles, whose exponents follow from its own.
  template <unsigned Count>
  __device__ void add(const double (&values)[Count], FloatSum<SumBlock>& sum) {
    constexpr int least = 1023 - 450;
    sum.add(values);
    const Exponents exponents(values);
    if (exponents.smallest < least || exponents.largest >= 1023 + 450 ||
        !exponents.lie_within((FloatSum<Block>::close - 1) / 2)) {
#pragma unroll
      for (unsigned i = 0; i < Count; ++i) add_square_by_call(values[i]);
      return;
    }
    const int largest = 2 * max(exponents.largest, least) - 1022;
    double parts[Count];
    for (unsigned i = 0; i < Count; ++i) parts[i] = values[i] * values[i];
    highs_.add_close(parts, largest);
    for (unsigned i = 0; i < Count; ++i) parts[i] = fma(values[i], values[i], -parts[i]);
    lows_.add_close(parts, largest - 53);
  }

  __device__ void flush() const {
    highs_.flush();
    lows_.flush();
  }

 private:
  /// Where the sum of the squares fits a double, only that is cut in two. Converting a value to a
  /// double takes as long as four operations on it, so one pass serves both sums.
  template <class T, unsigned Count>
  __device__ void add_short(const T (&values)[Count], double cut, FloatSum<SumBlock>& sum) {
    double total = 0;
    double squares = 0;
    for (const T narrow : values) {
      const double value = to_double(narrow);
      total += value;
      squares = fma(value, value, squares);
    }
    sum.add_exact(total);
    const double upper = (cut + squares) - cut;
    highs_.add_parts(upper, squares - upper);
  }

  __device__ __noinline__ static void add_square_by_call(float value) {
    Block::add(static_cast<double>(value) * value);
  }

  __device__ __noinline__ static void add_square_by_call(double value) {
    const Square square = square_of(value);
    Block::add(square.high, square.window);
    Block::add(square.low, square.window);
  }

  FloatSum<Block> highs_;
  FloatSum<Block> lows_;
};

}  // namespace cudakit::kernels
