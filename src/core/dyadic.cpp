#include "core/dyadic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace cudakit {
namespace {

using Word = std::uint64_t;
using TwoWords = __uint128_t;

/// `bits` has its top bit set, and is odd if it is inexact.
double nearest_double(Word bits, int power) {
  const int dropped = std::max(64 - 53, -1074 - power);
  if (dropped > 64) return 0;
  const TwoWords half = TwoWords{1} << (dropped - 1);
  const TwoWords kept = TwoWords{bits} >> dropped;
  const auto mantissa = static_cast<Word>((bits + half - 1 + (kept & 1)) >> dropped);
  return std::ldexp(static_cast<double>(mantissa), power + dropped);
}

/// Returns whether anything was left over.
bool divide(Word* words, int size, Word divisor) {
  TwoWords rest = 0;
  for (int k = size; k-- > 0 && divisor != 1;) {
    rest = rest << 64 | words[k];
    words[k] = static_cast<Word>(rest / divisor);
    rest -= TwoWords{words[k]} * divisor;
  }
  return rest != 0;
}

}  // namespace

Dyadic::Dyadic(__int128_t whole, int power) : size_(3), lowest_(power >> 6), negative_(whole < 0) {
  const TwoWords magnitude =
      negative_ ? -static_cast<TwoWords>(whole) : static_cast<TwoWords>(whole);
  const int shift = power & 63;
  words_[0] = static_cast<Word>(magnitude << shift);
  words_[1] = static_cast<Word>(magnitude >> (64 - shift));
  words_[2] = static_cast<Word>(magnitude >> 64 >> (64 - shift));
  trim();
}

Dyadic Dyadic::of(double value) {
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::frexp(value, &exponent) * 0x1p53);
  return Dyadic(mantissa, exponent - 53);
}

Dyadic::Dyadic(const std::int64_t* limbs, int count, int power) {
  // A negative sum that has been carried ends in a run of ones, which cancels from the top down.
  for (int k = count; k-- > 0;) {
    if (limbs[k] != 0) *this += Dyadic(limbs[k], 32 * k + power);
  }
}

void Dyadic::trim() {
  while (size_ > 0 && words_[size_ - 1] == 0) --size_;
  int zeros = 0;
  while (zeros < size_ && words_[zeros] == 0) ++zeros;
  size_ -= zeros;
  lowest_ += zeros;
  for (int k = 0; k < size_ && zeros > 0; ++k) words_[k] = words_[k + zeros];
  negative_ = negative_ && size_ > 0;
}

Dyadic& Dyadic::operator+=(const Dyadic& other) {
  if (other.size_ == 0) return *this;
  if (size_ == 0) lowest_ = other.lowest_;
  const int lowest = std::min(lowest_, other.lowest_);
  const int size = std::max(lowest_ + size_, other.lowest_ + other.size_) + 1 - lowest;
  Word sum[capacity];
  __int128_t carry = 0;
  for (int k = 0; k < size; ++k, carry >>= 64) {
    const __int128_t added = other.word_at(lowest + k);
    carry += word_at(lowest + k) + (negative_ == other.negative_ ? added : -added);
    sum[k] = static_cast<Word>(carry);
  }
  const bool changes_sign = carry < 0;
  carry = 0;
  for (int k = 0; k < size; ++k, carry >>= 64) {
    carry += changes_sign ? -__int128_t{sum[k]} : __int128_t{sum[k]};
    words_[k] = static_cast<Word>(carry);
  }
  negative_ = negative_ != changes_sign;
  lowest_ = lowest;
  size_ = size;
  trim();
  return *this;
}

Dyadic operator-(Dyadic a, Dyadic b) {
  b.negative_ = !b.negative_;
  return a += b;
}

Dyadic operator*(const Dyadic& a, const Dyadic& b) {
  Dyadic product;
  product.size_ = a.size_ + b.size_;
  product.lowest_ = a.lowest_ + b.lowest_;
  product.negative_ = a.negative_ != b.negative_;
  std::fill_n(product.words_, product.size_, 0);
  for (int i = 0; i < a.size_; ++i) {
    TwoWords carry = 0;
    for (int k = 0; k < b.size_; ++k, carry >>= 64) {
      carry += TwoWords{a.words_[i]} * b.words_[k] + product.words_[i + k];
      product.words_[i + k] = static_cast<Word>(carry);
    }
    product.words_[i + b.size_] = static_cast<Word>(carry);
  }
  product.trim();
  return product;
}

Dyadic::Leading Dyadic::leading(Word divisor, Word another) const {
  // Each divisor takes a word at most, which leaves three. What lies lower can only break a tie.
  constexpr int size = 5;
  const int lowest = lowest_ + size_ - size;
  Word words[size];
  for (int k = 0; k < size; ++k) words[k] = word_at(lowest + k);
  bool inexact = size_ > size;
  inexact |= divide(words, size, divisor);
  inexact |= divide(words, size, another);
  int top = size - 1;
  while (words[top] == 0) --top;
  const int zeros = std::countl_zero(words[top]);
  const TwoWords third = TwoWords{words[top - 2]} << zeros;
  inexact |= static_cast<Word>(third) != 0;
  for (int k = 0; k < top - 2; ++k) inexact |= words[k] != 0;
  const TwoWords bits = (TwoWords{words[top]} << 64 | words[top - 1]) << zeros | third >> 64;
  return {bits | (inexact ? 1U : 0U), 64 * (lowest + top - 1) - zeros};
}

double Dyadic::rounded(Word divisor, Word another) const {
  if (size_ == 0) return 0;
  const auto [bits, power] = leading(divisor, another);
  const double magnitude = nearest_double(
      static_cast<Word>(bits >> 64) | (static_cast<Word>(bits) != 0 ? 1U : 0U), power + 64);
  return negative_ ? -magnitude : magnitude;
}

double Dyadic::root(Word divisor, Word another) const {
  if (size_ == 0) return 0;
  const auto [bits, power] = leading(divisor, another);
  // An even power, and a root of 55 or 56 bits: two more than a double, and near its own guess.
  const int dropped = 16 + (power & 1);
  const TwoWords square = bits >> dropped;
  auto root = static_cast<Word>(std::sqrt(static_cast<double>(square)));
  while (TwoWords{root} * root > square) --root;
  while (TwoWords{root + 1} * (root + 1) <= square) ++root;
  const bool inexact = TwoWords{root} * root << dropped != bits;
  const int zeros = std::countl_zero(root);
  return nearest_double(root << zeros | (inexact ? 1U : 0U), (power + dropped) / 2 - zeros);
}

__int128_t Dyadic::whole() const {
  const auto magnitude = static_cast<__int128_t>(TwoWords{word_at(1)} << 64 | word_at(0));
  return negative_ ? -magnitude : magnitude;
}

}  // namespace cudakit
