#include "core/exact_sum.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace cudakit {
namespace {

/// Limb 0 holds a quotient's fraction, so bit 32 is 2^-1074.
using Quotient = std::array<std::uint32_t, sum_limbs + 1>;

bool bit_at(const Quotient& number, int bit) {
  return (number[static_cast<std::size_t>(bit / 32)] >> (bit % 32) & 1) != 0;
}

Quotient divide(const ExactSum& magnitude, std::uint64_t divisor) {
  Quotient quotient{};
  __uint128_t remainder = 0;
  for (std::size_t k = quotient.size(); k-- > 0;) {
    remainder = remainder << 32 | static_cast<std::uint64_t>(k > 0 ? magnitude.limbs[k - 1] : 0);
    quotient[k] = static_cast<std::uint32_t>(remainder / divisor);
    remainder %= divisor;
  }
  if (remainder != 0) quotient[0] |= 1;  // Enough to break a tie.
  return quotient;
}

double round_to_nearest_even(const Quotient& number) {
  int top = static_cast<int>(number.size()) * 32 - 1;
  while (top > 0 && !bit_at(number, top)) --top;
  const int last_kept = std::max(top - 52, 32);
  std::uint64_t mantissa = 0;
  for (int bit = top; bit >= last_kept; --bit)
    mantissa = mantissa * 2 + (bit_at(number, bit) ? 1 : 0);
  bool beyond_half = false;
  for (int bit = 0; bit < last_kept - 1; ++bit) beyond_half |= bit_at(number, bit);
  if (bit_at(number, last_kept - 1) && (beyond_half || mantissa % 2 == 1)) ++mantissa;
  return std::ldexp(static_cast<double>(mantissa), last_kept - 32 - 1074);
}

}  // namespace

void ExactSum::carry() {
  for (int k = 0; k + 1 < sum_limbs; ++k) {
    limbs[k + 1] += limbs[k] >> 32;
    limbs[k] &= 0xffffffff;
  }
}

void ExactSum::merge(const ExactSum& other) {
  for (int k = 0; k < sum_limbs; ++k) limbs[k] += other.limbs[k];
  non_finite |= other.non_finite;
  carry();
}

__int128_t ExactSum::whole() const {
  constexpr int units_limb = 1074 / 32;
  constexpr int units_bit = 1074 % 32;
  ExactSum carried = *this;
  carried.carry();  // Two's complement now, so the low 128 bits of the whole part are the answer.
  __uint128_t above = 0;
  for (int k = 4; k > 0; --k)
    above = above << 32 | static_cast<std::uint64_t>(carried.limbs[units_limb + k]);
  return static_cast<__int128_t>(
      above << (32 - units_bit) |
      static_cast<std::uint64_t>(carried.limbs[units_limb] >> units_bit));
}

double ExactSum::rounded(std::uint64_t divisor) const {
  if (non_finite == saw_plus_infinity) return std::numeric_limits<double>::infinity();
  if (non_finite == saw_minus_infinity) return -std::numeric_limits<double>::infinity();
  if (non_finite != 0) return std::numeric_limits<double>::quiet_NaN();

  ExactSum magnitude = *this;
  magnitude.carry();
  const bool negative = magnitude.limbs[sum_limbs - 1] < 0;
  if (negative) {
    for (std::int64_t& limb : magnitude.limbs) limb = -limb;
    magnitude.carry();
  }
  const double value = round_to_nearest_even(divide(magnitude, divisor));
  return negative ? -value : value;
}

}  // namespace cudakit
