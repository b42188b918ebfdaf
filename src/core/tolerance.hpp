// When two runs of a user's kernel count as giving the same number.
#pragma once

#include <cmath>

#include "core/extremes.hpp"

namespace cudakit {

struct Tolerance {
  double share = 0;  ///< Of the larger of the two. With none, the bits must be the same.
  /// What is usual in the buffer. A value that cancels to nearly nothing has the rounding of these.
  double magnitude = 0;

  /// Wide enough for sums of millions of values, taken in any order.
  static double share_for(DType dtype) {
    switch (dtype) {
      case DType::f64: return 1e-9;
      case DType::f32: return 1e-3;
      case DType::f16: return 1e-2;
      case DType::bf16: return 3e-2;
      default: return 0;
    }
  }

  /// As a share. It is infinite between a number and what is none.
  [[nodiscard]] CUDAKIT_HOST_DEVICE double deviation(double a, double b) const {
    if (a == b || (is_nan(a) && is_nan(b))) return 0;
    return is_finite(a - b) ? fabs(a - b) / fmax(magnitude, fmax(fabs(a), fabs(b))) : HUGE_VAL;
  }

  template <class T>
  [[nodiscard]] CUDAKIT_HOST_DEVICE bool allows(T a, T b) const {
    if (reinterpret_bits<BitsOf<T>>(a) == reinterpret_bits<BitsOf<T>>(b)) return true;
    if (std::is_integral_v<T> || share == 0) return false;
    return deviation(cast<double>(a), cast<double>(b)) <= share;
  }
};

/// For shared memory before a checked launch: billions as floats, and as integers, of either sign.
constexpr unsigned large_word = 0x4f4f4f4f;
constexpr unsigned large_negative_word = 0xcf4f4f4f;

/// Atomics add in any order, so their rounding differs from run to run. Two blocks may then differ
/// by a multiple of what one was seen to, but never by more than this share.
constexpr double most_rounding_noise = 0.05;

inline double widened_by_noise(double share, double seen) {
  return std::fmax(share, std::fmin(16 * seen, most_rounding_noise));
}

}  // namespace cudakit
