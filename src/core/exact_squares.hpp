// A sum of squares with no rounding, and the variance that follows from it.
#pragma once

#include <cmath>

#include "core/exact_sum.hpp"

namespace cudakit {

/// Squares span twice the exponents of doubles. They go in as doubles all the same, through one of
/// three windows of `sum_limbs` limbs; the middle one needs no scaling.
constexpr int square_limbs = 2 * sum_limbs;
constexpr int middle_window = sum_limbs / 2;

/// Between these, a double's square is the sum of two doubles.
constexpr double least_plain_root = 0x1p-450;
constexpr double most_plain_root = 0x1p450;

/// A square as `high + low`, in the window that starts at limb `window`.
struct Square {
  double high;
  double low;
  int window;
};

CUDAKIT_HOST_DEVICE inline Square square_of(double value) {
  static_assert(2 * 544 == 32 * middle_window);
  int window = middle_window;
  if (fabs(value) < least_plain_root) {
    value *= 0x1p544;
    window = 0;
  } else if (fabs(value) > most_plain_root) {
    value *= 0x1p-544;
    window = 2 * middle_window;
  }
  const double high = value * value;
  return {high, fma(value, value, -high), window};
}

/// The squares of up to 2^64 integers.
struct IntegerSquares {
  __uint128_t low = 0;
  std::uint64_t high = 0;

  CUDAKIT_HOST_DEVICE void add(__uint128_t squares) {
    low += squares;
    high += low < squares ? 1 : 0;
  }

  template <class T>
  CUDAKIT_HOST_DEVICE static std::uint64_t magnitude_of(T value) {
    const auto bits = static_cast<std::uint64_t>(value);
    return std::is_unsigned_v<T> || value > 0 ? bits : 0 - bits;
  }

  template <class T>
  CUDAKIT_HOST_DEVICE void add_square_of(T value) {
    add(__uint128_t{magnitude_of(value)} * magnitude_of(value));
  }

  /// Calls `take` with doubles that add up to it exactly.
  template <class Take>
  CUDAKIT_HOST_DEVICE void for_each_part(const Take& take) const {
    constexpr std::uint64_t mask = (std::uint64_t{1} << 48) - 1;
    take(static_cast<double>(static_cast<std::uint64_t>(low) & mask));
    take(static_cast<double>(static_cast<std::uint64_t>(low >> 48) & mask) * 0x1p48);
    take(static_cast<double>(static_cast<std::uint64_t>(low >> 96) | (high & 0xffff) << 32) *
         0x1p96);
    take(static_cast<double>(high >> 16) * 0x1p144);
  }
};

/// As an ExactSum. If a value was not finite it holds anything: the sum beside it tells.
struct ExactSquares {
  std::int64_t limbs[square_limbs] = {};

  /// A square, or a part of one.
  void add(double part, int window = middle_window) { add_to_limbs(limbs + window, part); }

  void add_square_of(double value) {
    const Square square = square_of(value);
    add(square.high, square.window);
    add(square.low, square.window);
  }

  void merge(const ExactSquares& other) { merge_limbs(limbs, other.limbs, square_limbs); }
  [[nodiscard]] Dyadic value() const { return {limbs, square_limbs, -1074 - 32 * middle_window}; }
};

/// The textbook formula, which cancels badly in floats, loses nothing here.
class Dispersion {
 public:
  Dispersion(const Dyadic& sum, const Dyadic& squares, std::uint64_t n, std::uint64_t ddof)
      : excess_(Dyadic(n) * squares - sum * sum), n_(n), freedom_(n > ddof ? n - ddof : 0) {}

  /// Each is rounded once, and is NaN with no degree of freedom.
  [[nodiscard]] double variance() const {
    return freedom_ > 0 ? excess_.rounded(n_, freedom_) : std::nan("");
  }
  [[nodiscard]] double standard_deviation() const {
    return freedom_ > 0 ? excess_.root(n_, freedom_) : std::nan("");
  }

 private:
  Dyadic excess_;
  std::uint64_t n_;
  std::uint64_t freedom_;
};

}  // namespace cudakit
