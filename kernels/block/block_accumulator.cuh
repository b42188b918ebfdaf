// A block's exact sum, in shared memory. core/exact_sum.hpp explains the limbs.
#pragma once

#include "block/threads.cuh"
#include "core/exact_sum.hpp"

namespace cudakit::kernels {

/// There is one for each `Total`. Each lane has a column of its own, which is a bank of its own, so
/// a warp's atomics never collide. The limbs are 32 bits because shared memory has no native 64-bit
/// add. A double goes in from limb `Window` on, unless it is given another.
template <class Total, int Limbs = sum_limbs, int Window = 0>
class BlockAccumulator {
 public:
  /// The whole block must call.
  __device__ static void clear() {
    auto* fours = reinterpret_cast<int4*>(memory().limbs);
    for (unsigned i = threadIdx.x; i < Limbs * warp_threads / 4; i += blockDim.x) fours[i] = {};
    if (threadIdx.x == 0) memory().non_finite = 0;
    __syncthreads();
  }

  __device__ static void add(double value, int window = Window) {
    const LimbDigits digits = to_limb_digits(value);
    if (digits.non_finite != 0) atomicOr(&memory().non_finite, digits.non_finite);
    const int limb = window + digits.limb;
    // The three limbs that a double can touch, without a branch, which would split the warp.
    const std::int64_t rest = add_to_limb(limb, digits.low) + digits.high;
    carry(limb + 3, add_to_limb(limb + 2, add_to_limb(limb + 1, rest)));
  }

  /// For where it is seldom needed, or only at the end.
  __device__ __noinline__ static void add_by_call(double value, int window = Window) {
    if (value != 0) add(value, window);
  }

  /// A float touches only two limbs.
  __device__ static void add_finite(float value) {
    const int bits = __float_as_int(value);
    const int exponent = max(bits >> 23 & 0xff, 1);  // Subnormals share the lowest.
    const int mantissa = (bits & 0x7fffffff) - ((exponent - 1) << 23);
    const unsigned position = exponent + (1074 - 150);
    const int limb = Window + static_cast<int>(position / 32);
    const std::int64_t amount = std::int64_t{bits < 0 ? -mantissa : mantissa} << position % 32;
    carry(limb + 2, add_to_limb(limb + 1, add_to_limb(limb, amount)));
  }

  /// Adds it to as many limbs at `total`. The whole block must call.
  __device__ static void flush(std::int64_t* total, unsigned* non_finite = nullptr) {
    __syncthreads();
    for (unsigned limb = threadIdx.x; limb < Limbs; limb += blockDim.x) {
      const auto* fours = reinterpret_cast<const int4*>(memory().limbs[limb]);
      std::int64_t sum = 0;
      // Each thread starts in another column, to stay out of its neighbours' banks.
      for (unsigned i = 0; i < warp_threads / 4; ++i) {
        const int4 four = fours[(limb + i) % (warp_threads / 4)];
        sum += std::int64_t{four.x} + four.y + four.z + four.w;
      }
      if (sum != 0) {
        atomicAdd(reinterpret_cast<unsigned long long*>(total + limb),
                  static_cast<unsigned long long>(sum));
      }
    }
    if (threadIdx.x == 0 && non_finite != nullptr && memory().non_finite != 0)
      atomicOr(non_finite, memory().non_finite);
  }

 private:
  struct alignas(int4) Memory {
    int limbs[Limbs][warp_threads];
    unsigned non_finite;
  };

  __device__ static Memory& memory() {
    __shared__ Memory shared;
    return shared;
  }

  /// Returns what the limb could not hold, in units of the next. Limbs are signed, so a sum that
  /// changes sign borrows from no long chain of them.
  __device__ static std::int64_t add_to_limb(int limb, std::int64_t amount) {
    const std::int64_t total = amount + atomicAdd(&memory().limbs[limb][threadIdx.x % warp_threads],
                                                  static_cast<int>(amount));
    return (total + 0x80000000) >> 32;
  }

  __device__ static void carry(int limb, std::int64_t rest) {
#pragma unroll 1
    for (int left = static_cast<int>(rest); left != 0; ++limb)
      left = static_cast<int>(add_to_limb(limb, left));
  }
};

}  // namespace cudakit::kernels
