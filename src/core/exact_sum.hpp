// A sum of floats with no rounding. Every finite double is a whole multiple of 2^-1074, so a wide
// enough integer holds any sum of them, and integer addition gives the same answer in any order.
#pragma once

#include <cstdint>

#include "core/dyadic.hpp"
#include "core/host_device.hpp"

namespace cudakit {

/// Limb k counts units of 2^(32k - 1074): 2098 bits for any double, and 64 more for 2^64 of them.
constexpr int sum_limbs = 68;

enum NonFinite : unsigned { saw_nan = 1, saw_plus_infinity = 2, saw_minus_infinity = 4 };

/// A double as `low` units of one limb plus `high` units of the next.
struct LimbDigits {
  unsigned non_finite;  ///< If not 0, the rest are.
  int limb;
  std::int64_t low;   ///< Under 2^32 in magnitude.
  std::int64_t high;  ///< Under 2^53 in magnitude.
};

CUDAKIT_HOST_DEVICE inline LimbDigits to_limb_digits(double value) {
  const auto bits = reinterpret_bits<std::uint64_t>(value);
  const bool negative = bits >> 63 != 0;
  const auto exponent = static_cast<int>(bits >> 52 & 0x7ff);
  std::uint64_t mantissa = bits & ((std::uint64_t{1} << 52) - 1);
  if (exponent == 0x7ff) {
    const unsigned infinity = negative ? saw_minus_infinity : saw_plus_infinity;
    return {mantissa != 0 ? saw_nan : infinity, 0, 0, 0};
  }
  int position = 0;  // Subnormals have no leading one, and share the lowest exponent.
  if (exponent != 0) {
    mantissa |= std::uint64_t{1} << 52;
    position = exponent - 1;
  }
  const int shift = position % 32;
  const auto low = static_cast<std::int64_t>(mantissa << shift & 0xffffffff);
  const auto high = static_cast<std::int64_t>(mantissa >> (32 - shift));
  return {0, position / 32, negative ? -low : low, negative ? -high : high};
}

/// An integer as three doubles that add up to it exactly, so that it can join a sum of floats.
struct IntegerParts {
  double parts[3];

  CUDAKIT_HOST_DEVICE explicit IntegerParts(__int128_t whole) {
    constexpr std::int64_t mask = (std::int64_t{1} << 44) - 1;
    parts[0] = static_cast<double>(static_cast<std::int64_t>(whole) & mask);
    parts[1] = static_cast<double>(static_cast<std::int64_t>(whole >> 44) & mask) * 0x1p44;
    parts[2] = static_cast<double>(static_cast<std::int64_t>(whole >> 88)) * 0x1p88;
  }
};

/// Adds a finite double to the three limbs that it can touch. Returns what else it was.
inline unsigned add_to_limbs(std::int64_t* limbs, double value) {
  const LimbDigits digits = to_limb_digits(value);
  limbs[digits.limb] += digits.low;
  limbs[digits.limb + 1] += digits.high & 0xffffffff;
  limbs[digits.limb + 2] += digits.high >> 32;
  return digits.non_finite;
}

/// Leaves every limb in [0, 2^32) but the last, which has the sign.
void merge_limbs(std::int64_t* limbs, const std::int64_t* other, int count);

/// All zero bytes are an empty sum. The limbs' upper halves absorb carries, which merge() passes
/// on: call it at least once in every 2^30 calls of add().
struct ExactSum {
  std::int64_t limbs[sum_limbs] = {};
  unsigned non_finite = 0;

  void add(double value) { non_finite |= add_to_limbs(limbs, value); }
  void merge(const ExactSum& other);

  /// Of the finite values.
  [[nodiscard]] Dyadic value() const { return {limbs, sum_limbs, -1074}; }
  /// The sum over `divisor`, rounded once to the nearest double.
  [[nodiscard]] double rounded(std::uint64_t divisor = 1) const;
  /// For a sum of integers.
  [[nodiscard]] __int128_t whole() const { return value().whole(); }
};

}  // namespace cudakit
