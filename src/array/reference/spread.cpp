#include "array/reference/spread.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/text/phrase.hpp"

namespace cudakit {
namespace {

using Digits = std::vector<__int128_t>;

/// The power of the last bit of the least double's 64-bit mantissa, and room past 2^64 of the
/// greatest.
constexpr int lowest_power = -1152;
constexpr std::size_t sum_digits = 144;

void add_at(Digits& digits, int bit, __int128_t amount) {
  digits[static_cast<std::size_t>(bit / 16)] += amount * (1 << bit % 16);
}

/// Returns whether the number is negative.
bool carry(Digits& digits) {
  __int128_t carried = 0;
  for (__int128_t& digit : digits) {
    carried += digit;
    digit = carried & 0xffff;
    carried >>= 16;
  }
  return carried < 0;
}

long double value_of_square(Digits digits) {
  carry(digits);
  while (!digits.empty() && digits.back() == 0) digits.pop_back();
  // Further digits could move a long double by one place at most.
  const std::size_t dropped = digits.size() - std::min<std::size_t>(digits.size(), 8);
  std::string text = "0x0";
  for (std::size_t k = digits.size(); k-- > dropped;)
    text += fmt::format("{:04x}", static_cast<unsigned>(digits[k]));
  text += fmt::format("p{}", 2 * lowest_power + 16 * static_cast<int>(dropped));
  return std::strtold(text.c_str(), nullptr);
}

}  // namespace

void ReferenceSpread::add(long double value) {
  sum_.resize(sum_digits);
  squares_.resize(2 * sum_digits);
  int exponent = 0;
  const auto mantissa =
      static_cast<std::uint64_t>(std::frexp(std::fabs(value), &exponent) * 0x1p64L);
  const int bit = exponent - 64 - lowest_power;
  add_at(sum_, bit, value < 0 ? -__int128_t{mantissa} : __int128_t{mantissa});
  const __uint128_t square = __uint128_t{mantissa} * mantissa;
  add_at(squares_, 2 * bit, static_cast<std::uint64_t>(square));
  add_at(squares_, 2 * bit + 64, static_cast<std::uint64_t>(square >> 64));
}

void ReferenceSpread::merge(const ReferenceSpread& other) {
  for (Digits ReferenceSpread::* const member :
       {&ReferenceSpread::sum_, &ReferenceSpread::squares_}) {
    Digits& mine = this->*member;
    mine.resize(std::max(mine.size(), (other.*member).size()));
    std::ranges::transform(other.*member, mine, mine.begin(), std::plus());
  }
}

long double ReferenceSpread::squares() const {
  return value_of_square(squares_);
}

long double ReferenceSpread::squared_deviations(std::uint64_t n) const {
  Digits magnitude = sum_;
  if (carry(magnitude)) {
    std::ranges::transform(sum_, magnitude.begin(), std::negate());
    carry(magnitude);
  }
  Digits excess = squares_;
  carry(excess);
  for (__int128_t& digit : excess) digit *= n;
  for (std::size_t i = 0; i < magnitude.size(); ++i) {
    for (std::size_t k = 0; k < magnitude.size() && magnitude[i] != 0; ++k)
      excess[i + k] -= magnitude[i] * magnitude[k];
  }
  return value_of_square(excess) / static_cast<long double>(n);
}

}  // namespace cudakit
