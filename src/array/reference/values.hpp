// The plain scalar versions behind --verify are in this folder. They share no arithmetic with the
// fast paths, so they have their own reading and rounding of the short floats too.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/element.hpp"

namespace cudakit::reference {

constexpr std::size_t grain = 1 << 18;

/// The exponents of a float type's least and greatest normal values.
template <class T>
constexpr int greatest_exponent = std::is_same_v<T, Half> ? 15 : (sizeof(T) == 8 ? 1023 : 127);
template <class T>
constexpr int least_exponent = 1 - greatest_exponent<T>;

template <class T>
auto value_of(T element) {
  if constexpr (ShortFloat<T>) {
    constexpr int fraction_bits = significant_bits<T> - 1;
    const int exponent = (element.bits & 0x7fff) >> fraction_bits;
    const int fraction = element.bits & ((1 << fraction_bits) - 1);
    double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : (1 << fraction_bits) + fraction,
                                  exponent - greatest_exponent<T> - fraction_bits);
    if (exponent > 2 * greatest_exponent<T>) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
    return element.bits >> 15 != 0 ? -magnitude : magnitude;
  } else {
    return element;
  }
}

/// The nearest value of the float type T.
template <class T, class Real>
double round_to(Real value) {
  if (value == 0 || !std::isfinite(value)) return static_cast<double>(value);
  const int last_place = std::max(std::ilogb(value), least_exponent<T>) - (significant_bits<T> - 1);
  const Real rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  if (std::ilogb(rounded) > greatest_exponent<T>) return value > 0 ? HUGE_VAL : -HUGE_VAL;
  return static_cast<double>(rounded);
}

template <class T>
bool same_value(T a, T b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

}  // namespace cudakit::reference
