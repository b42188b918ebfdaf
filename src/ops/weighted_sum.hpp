// A sum of any number of arrays, each with a weight, rounded once. Both devices compile this.
#pragma once

#include <cmath>

#include "cudakit/options.hpp"
#include "ops/operations.hpp"

namespace cudakit {

/// A number for either kind of total: an f64 one, or an exact one.
struct Coefficient {
  double real = 1;
  __int128_t whole = 1;

  template <class Total>
  [[nodiscard]] CUDAKIT_HOST_DEVICE Total as() const {
    if constexpr (std::is_same_v<Total, double>) {
      return real;
    } else {
      return whole;
    }
  }
};

struct Term {
  const void* data = nullptr;
  DType dtype = DType::f32;
  Coefficient weight{};
  bool on_device = false;
};

/// What is done with the terms' total.
struct Finish {
  DType dtype = DType::f32;
  bool exact = false;           ///< The total is a 128-bit integer, which it is known to fit.
  Coefficient offset{-0.0, 0};  ///< Added last. Minus zero changes no double.
  Coefficient divisor{};        ///< If exact: from 1 to 2^64 - 1.
  Overflow overflow = Overflow::error;
  /// For a mean whose total could pass the largest double: a power of two that keeps it in range.
  double shrink = 0;

  [[nodiscard]] bool may_fail() const { return overflow == Overflow::error && dtype != DType::f64; }
};

template <class T>
CUDAKIT_HOST_DEVICE Outcome<T> narrowed(__int128_t whole, bool saturate) {
  const __int128_t below = whole > most_of<T> ? most_of<T> : whole;
  const __int128_t clamped = below < least_of<T> ? least_of<T> : below;
  return {static_cast<T>(saturate ? clamped : whole), clamped != whole};
}

template <class T>
CUDAKIT_HOST_DEVICE constexpr double largest_float() {
  if constexpr (std::is_same_v<T, Half>) return 65504;
  return std::is_same_v<T, BFloat16> ? 0x1.fep127 : 0x1.fffffep127;
}

/// To nearest, even on a tie. As an integer, a NaN is an overflow that gives 0.
template <class T>
CUDAKIT_HOST_DEVICE Outcome<T> rounded_to(double value, bool saturate) {
  if constexpr (std::is_integral_v<T>) {
    constexpr double beyond = 2 * static_cast<double>(most_of<T> / 2 + 1);
    const double whole = rint(value);
    if (whole >= static_cast<double>(least_of<T>) && whole < beyond)
      return {static_cast<T>(whole), false};
    if (is_nan(whole)) return {0, true};
    if (saturate) return {whole > 0 ? most_of<T> : least_of<T>, true};
    const auto low = is_finite(whole) ? static_cast<std::uint64_t>(fmod(fabs(whole), 0x1p64)) : 0;
    return {static_cast<T>(whole < 0 ? 0 - low : low), true};
  } else if constexpr (std::is_same_v<T, double>) {
    return {value, false};
  } else {
    constexpr double largest = largest_float<T>();
    // Halfway from the largest value to the next power of two, rounding turns to infinity.
    constexpr double beyond = largest + largest / ((2 << significant_bits<T>)-2);
    const bool overflows = fabs(value) >= beyond && is_finite(value);
    return {cast<T>(overflows && saturate ? copysign(largest, value) : value), overflows};
  }
}

/// The nearest double to a quotient or, `to_odd`, one that can be rounded further.
CUDAKIT_HOST_DEVICE inline double quotient_as_double(__uint128_t total, __uint128_t divisor,
                                                     bool to_odd) {
  if (total == 0) return 0;
  int power = 0;
  for (int step = 64; step > 0; step /= 2) {
    if (total >> (128 - step) != 0) continue;
    total <<= step;
    power -= step;
  }
  __uint128_t bits = total / divisor;  // 64 of them at least.
  bool inexact = bits * divisor != total;
  const int kept = to_odd ? 53 : 63;
  for (int step = 64; step > 0; step /= 2) {
    if (bits >> (kept - 1) >> step == 0) continue;
    inexact = inexact || bits << (128 - step) != 0;
    bits >>= step;
    power += step;
  }
  return ldexp(static_cast<double>(static_cast<std::int64_t>(bits) | (inexact ? 1 : 0)), power);
}

CUDAKIT_HOST_DEVICE inline __uint128_t nearest_quotient(__uint128_t total, __uint128_t divisor) {
  if (divisor == 1) return total;
  const __uint128_t below = total / divisor;
  return below + (2 * (total - below * divisor) + (below & 1) > divisor ? 1 : 0);
}

CUDAKIT_HOST_DEVICE inline double quotient(double total, const Finish& finish) {
  return (total + finish.offset.real) / finish.divisor.real;
}

/// Takes a total's quotient(). An exact total is divided as it is rounded.
template <class T>
CUDAKIT_HOST_DEVICE Outcome<T> finished(double value, const Finish& finish) {
  return rounded_to<T>(value, finish.overflow == Overflow::saturate);
}

template <class T>
CUDAKIT_HOST_DEVICE Outcome<T> finished(__int128_t total, const Finish& finish) {
  total += finish.offset.whole;
  const auto magnitude = static_cast<__uint128_t>(total < 0 ? -total : total);
  const auto divisor = static_cast<__uint128_t>(finish.divisor.whole);
  if constexpr (std::is_integral_v<T>) {
    const auto nearest = static_cast<__int128_t>(nearest_quotient(magnitude, divisor));
    return narrowed<T>(total < 0 ? -nearest : nearest, finish.overflow == Overflow::saturate);
  } else {
    const double real = quotient_as_double(magnitude, divisor, sizeof(T) < sizeof(double));
    return rounded_to<T>(total < 0 ? -real : real, finish.overflow == Overflow::saturate);
  }
}

/// The total of no terms.
template <class Total>
CUDAKIT_HOST_DEVICE Total empty_total() {
  return Coefficient{-0.0, 0}.as<Total>();
}

/// An exact total has no terms of floats.
template <class Total, class T>
CUDAKIT_HOST_DEVICE Total weighted(T value, Total weight) {
  if constexpr (std::is_same_v<Total, double> || std::is_integral_v<T>) {
    return weight * cast<Total>(value);
  } else {
    return 0;
  }
}

/// Element `i` of a mean whose total was not finite, worked out again with smaller weights. A power
/// of two changes no rounding, and beside such a total the values that it flushes count for
/// nothing.
CUDAKIT_HOST_DEVICE inline double mean_of_large_values(const Term* terms, std::size_t count,
                                                       std::size_t i, const Finish& finish) {
  double total = 0;
  for (const Term* term = terms; term != terms + count; ++term) {
    with_type(term->dtype, [&]<class T>(T) {
      total += weighted(static_cast<const T*>(term->data)[i], term->weight.real * finish.shrink);
    });
  }
  // Rounding alone can carry the mean of the largest doubles past them.
  constexpr double half_the_largest = 0x1.fffffffffffffp1022;
  const double half = total / (2 * (finish.divisor.real * finish.shrink));
  const bool is_just_past = fabs(half) > half_the_largest && fabs(half) < 0x1.0000000001p1023;
  return 2 * (is_just_past ? copysign(half_the_largest, half) : half);
}

}  // namespace cudakit
