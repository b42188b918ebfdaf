// An integer times a power of two, with no rounding: what sums, and sums of squares, come to.
#pragma once

#include <cstdint>

namespace cudakit {

class Dyadic {
 public:
  Dyadic() = default;
  explicit Dyadic(__int128_t whole, int power = 0);
  /// Of a finite double.
  static Dyadic of(double value);
  /// Limb k counts units of 2^(32k + power).
  Dyadic(const std::int64_t* limbs, int count, int power);

  Dyadic& operator+=(const Dyadic& other);
  friend Dyadic operator-(Dyadic a, Dyadic b);
  friend Dyadic operator*(const Dyadic& a, const Dyadic& b);

  /// It over both divisors, rounded once to the nearest double.
  [[nodiscard]] double rounded(std::uint64_t divisor = 1, std::uint64_t another = 1) const;
  /// The square root of that quotient, rounded once.
  [[nodiscard]] double root(std::uint64_t divisor = 1, std::uint64_t another = 1) const;
  /// Of an integer that fits.
  [[nodiscard]] __int128_t whole() const;

 private:
  /// The magnitude's first 128 bits, the last of which is set if any after it is.
  struct Leading {
    __uint128_t bits;
    int power;
  };

  [[nodiscard]] Leading leading(std::uint64_t divisor, std::uint64_t another) const;
  [[nodiscard]] std::uint64_t word_at(int place) const {
    return place >= lowest_ && place < lowest_ + size_ ? words_[place - lowest_] : 0;
  }
  void trim();

  /// For the square of any sum of doubles, times a count.
  static constexpr int capacity = 76;
  std::uint64_t
      words_[capacity];  ///< Only `size_` of them are set: clearing all costs more than a sum.
  int size_ = 0;
  int lowest_ = 0;  ///< Word 0 counts units of 2^(64 * lowest_).
  bool negative_ = false;
};

}  // namespace cudakit
