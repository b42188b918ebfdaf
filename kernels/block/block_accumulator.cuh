// A block's exact sum, in shared memory. core/exact_sum.hpp explains the limbs.
#pragma once

#include "block/threads.cuh"
#include "core/exact_sum.hpp"
#include "core/half.hpp"

namespace cudakit::kernels {

/// Each lane has a column of its own, which is a bank of its own, so a warp's atomics never
/// collide. The limbs are 32 bits because shared memory has no native 64-bit add.
struct BlockAccumulator {
  int limbs[sum_limbs][warp_threads];
  unsigned non_finite;

  __device__ void clear() {
    for (unsigned i = threadIdx.x; i < sum_limbs * warp_threads; i += blockDim.x) {
      limbs[i / warp_threads][i % warp_threads] = 0;
    }
    if (threadIdx.x == 0) non_finite = 0;
    __syncthreads();
  }

  __device__ void add(double value) {
    const LimbDigits digits = to_limb_digits(value);
    if (digits.non_finite != 0) atomicOr(&non_finite, digits.non_finite);
    // The three limbs that a double can touch, without a branch, which would split the warp.
    std::int64_t rest = add_to_limb(digits.limb, digits.low) + digits.high;
    rest = add_to_limb(digits.limb + 2, add_to_limb(digits.limb + 1, rest));
    for (int limb = digits.limb + 3; rest != 0; ++limb) rest = add_to_limb(limb, rest);
  }

  __device__ __noinline__ void add_whole(__int128_t whole) {
    for (const double part : IntegerParts(whole).parts) add(part);
  }

  /// Halves span only 40 bits, so a double sums a few of them without rounding.
  template <unsigned Count>
  __device__ void add(const Half (&values)[Count]) {
    double sum = 0;
    for (const Half value : values) sum += widen(value);
    add(sum);
  }

  /// Adds a few floats. Where their exponents are close, as they nearly always are, a double has
  /// enough spare bits to sum them without rounding, and only that sum is added to the limbs.
  template <unsigned Count>
  __device__ void add(const float (&values)[Count]) {
    static_assert(Count <= 16);
    constexpr unsigned widest_spread = 53 - 24 - 4;
    double sum = 0;
    unsigned largest = 0;
    unsigned smallest = ~0U;
    for (const float value : values) {
      sum += value;
      const unsigned magnitude = __float_as_uint(value) * 2;  // Without the sign.
      largest = max(largest, magnitude);
      smallest = min(smallest, magnitude - 1);  // Zero wraps round, and so is left out.
    }
    if (largest >> 24 <= (smallest >> 24) + widest_spread) {
      add(sum);  // An infinity or a NaN gives the right sum too.
    } else {
      add_each(values);
    }
  }

  /// Doubles have no spare bits, so each is cut in two at the same place, and the upper and lower
  /// parts are summed apart. Adding a large constant and taking it away again makes the cut.
  template <unsigned Count>
  __device__ void add(const double (&values)[Count]) {
    static_assert(Count <= 8);
    constexpr int headroom = 3;  // For the carries of 8 values.
    constexpr int widest_spread = 52 - 2 * headroom;
    int largest = 0;
    int smallest = 0x7ff;
    for (const double value : values) {
      const int exponent = __double2hiint(value) >> 20 & 0x7ff;
      largest = max(largest, exponent);
      if (value != 0) smallest = min(smallest, exponent);
    }
    if (largest > smallest + widest_spread || largest + headroom >= 0x7fe) {
      add_each(values);
      return;
    }
    const double cut = __hiloint2double((largest + headroom) << 20 | 1 << 19, 0);
    double upper_sum = 0;
    double lower_sum = 0;
    for (const double value : values) {
      const double upper = (value + cut) - cut;
      upper_sum += upper;
      lower_sum += value - upper;
    }
    add(upper_sum);
    add(lower_sum);
  }

  /// The whole block must call.
  __device__ void flush(ExactSum* total) {
    __syncthreads();
    for (unsigned limb = threadIdx.x; limb < sum_limbs; limb += blockDim.x) {
      std::int64_t sum = 0;
      // Each thread starts in another column, to stay out of its neighbours' banks.
      for (unsigned i = 0; i < warp_threads; ++i) sum += limbs[limb][(limb + i) % warp_threads];
      if (sum != 0) {
        atomicAdd(reinterpret_cast<unsigned long long*>(&total->limbs[limb]),
                  static_cast<unsigned long long>(sum));
      }
    }
    if (threadIdx.x == 0 && non_finite != 0) atomicOr(&total->non_finite, non_finite);
  }

 private:
  /// Returns what the limb could not hold, in units of the next. Limbs are signed, so a sum that
  /// changes sign borrows from no long chain of them.
  __device__ std::int64_t add_to_limb(int limb, std::int64_t amount) {
    const std::int64_t total =
        amount + atomicAdd(&limbs[limb][threadIdx.x % warp_threads], static_cast<int>(amount));
    return (total - static_cast<int>(total)) >> 32;
  }

  template <class T, unsigned Count>
  __device__ void add_each(const T (&values)[Count]) {
#pragma unroll  // A run-time index would move the values from registers to memory.
    for (unsigned i = 0; i < Count; ++i) add(static_cast<double>(values[i]));
  }
};

}  // namespace cudakit::kernels
