// A thread's exact sums of a few values at a time. It keeps in doubles what they can hold without
// rounding, and gives the rest to its `Block`, a BlockAccumulator.
#pragma once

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

/// The biased exponents of the largest of some values, and of the smallest that is not zero.
struct Exponents {
  int largest;
  int smallest;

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

/// Calls `take` with the values as floats, up to 16 at a time.
template <ShortFloat T, unsigned Count, class Take>
__device__ void as_floats(const T (&values)[Count], Take take) {
  constexpr unsigned group = lesser(Count, 16);
#pragma unroll
  for (unsigned first = 0; first < Count; first += group) {
    float floats[group];
    for (unsigned i = 0; i < group; ++i) floats[i] = widen(values[first + i]);
    take(floats);
  }
}

template <class Block>
class FloatSum {
 public:
  /// Halves span only 40 bits, so a double sums a few of them without rounding.
  template <unsigned Count>
  __device__ void add(const Half (&values)[Count]) {
    double sum = 0;
    for (const Half value : values) sum += widen(value);
    upper_.add(sum);
  }

  template <unsigned Count>
  __device__ void add(const BFloat16 (&values)[Count]) {
    as_floats(values, [&](const auto& floats) { add(floats); });
  }

  /// Where their exponents are close, as they nearly always are, a double has enough spare bits.
  template <unsigned Count>
  __device__ void add(const float (&values)[Count]) {
    static_assert(Count <= 16);
    const Exponents exponents(values);
    // An infinity or a NaN gives the right sum too.
    if (Count == 1 || exponents.lie_within(53 - 24 - 4) || exponents.largest == 0xff) {
      double sum = 0;
      for (const float value : values) sum += value;
      upper_.add(sum);
    } else {
#pragma unroll  // A run-time index would move the values from registers to memory.
      for (unsigned i = 0; i < Count; ++i) Block::add_finite(values[i]);
    }
  }

  /// Doubles have no spare bits, so each is cut in two at the same place, and the upper and lower
  /// parts are summed apart.
  template <unsigned Count>
  __device__ void add(const double (&values)[Count]) {
    static_assert(Count <= 8);
    constexpr int headroom = 3 + 8;  // For the carries of 8 values, and of the turns to come.
    const Exponents exponents(values);
    if (!exponents.lie_within(52 - 3 - headroom) || exponents.largest + headroom >= 0x7fe) {
#pragma unroll
      for (unsigned i = 0; i < Count; ++i) Block::add(values[i]);
      return;
    }
    const double cut = cut_at(exponents.largest + headroom);
    double upper = cut;
    double lower = 0;
    for (const double value : values) {
      const double before = upper;
      upper += value;
      lower += value - (upper - before);
    }
    add_parts(upper - cut, lower);
  }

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

template <class Block>
class FloatSquares {
 public:
  template <ShortFloat T, unsigned Count>
  __device__ void add(const T (&values)[Count]) {
    as_floats(values, [&](const auto& floats) { add(floats); });
  }

  /// A float's square has 48 bits, and is cut in two as a double is, by a fused multiply-add.
  template <unsigned Count>
  __device__ void add(const float (&values)[Count]) {
    static_assert(Count <= 16);
    constexpr int headroom = 4 + 6;
    const Exponents exponents(values);
    if (!exponents.lie_within((53 - headroom) / 2)) {
#pragma unroll
      for (unsigned i = 0; i < Count; ++i) add_square_by_call(values[i]);
      return;
    }
    const double cut = cut_at(2 * (exponents.largest - 126) + 1023 + headroom);
    double upper = cut;
    double lower = 0;
    for (const double value : values) {
      const double before = upper;
      upper = fma(value, value, upper);
      lower += fma(value, value, before - upper);
    }
    highs_.add_parts(upper - cut, lower);
  }

  template <unsigned Count>
  __device__ void add(const double (&values)[Count]) {
    const Exponents exponents(values);
    if (exponents.smallest < 1023 - 450 || exponents.largest >= 1023 + 450) {
#pragma unroll
      for (unsigned i = 0; i < Count; ++i) add_square_by_call(values[i]);
      return;
    }
    double parts[Count];
    for (unsigned i = 0; i < Count; ++i) parts[i] = values[i] * values[i];
    highs_.add(parts);
    for (unsigned i = 0; i < Count; ++i) parts[i] = fma(values[i], values[i], -parts[i]);
    lows_.add(parts);
  }

  __device__ void flush() const {
    highs_.flush();
    lows_.flush();
  }

 private:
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
