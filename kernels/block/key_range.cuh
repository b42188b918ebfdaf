#pragma once

#include "core/extremes.hpp"

namespace cudakit::kernels {

/// The lowest and highest order_key() of some values.
template <class T>
struct KeyRange {
  using Key = OrderKey<T>;
  Key lowest = most_of<Key>;
  Key highest = least_of<Key>;

  KeyRange() = default;
  template <unsigned Count>
  __device__ explicit KeyRange(const T (&values)[Count]) {
    if constexpr (sizeof(T) <= 2 && sizeof values % 8 == 0) {
      unsigned words[sizeof values / 4];
      memcpy(words, values, sizeof values);
      ShortFloat<T> ? take_short_floats(words) : add_words(words);
    } else if constexpr (std::is_same_v<T, double>) {
      take_doubles(values);
    } else {
      for (const T value : values) {
        lowest = min(lowest, order_key(value));
        highest = max(highest, order_key(value));
      }
    }
  }

  [[nodiscard]] __device__ Extremes found() const { return Extremes::of_keys(lowest, highest); }

  /// As Extremes::ranks(), but in the keys' own width.
  [[nodiscard]] __device__ KeyRange ranks() const {
    if constexpr (std::is_integral_v<T>) return *this;
    const bool has_nan = is_nan(from_order_key<T>(lowest)) || is_nan(from_order_key<T>(highest));
    KeyRange ranks;
    ranks.lowest = has_nan ? least_of<Key> : (lowest == -1 ? 0 : lowest);
    ranks.highest = has_nan ? most_of<Key> : (highest == -1 ? 0 : highest);
    return ranks;
  }

 private:
  /// Comparing 64-bit keys takes twice the instructions. Doubles compare alike but for the two
  /// zeros, which the signs settle, and for a NaN, which need only become one of the extremes.
  template <unsigned Count>
  __device__ void take_doubles(const double (&values)[Count]) {
    double low = values[0];
    double high = values[0];
    int any_negative = 0;
    int all_negative = -1;
    bool has_nan = false;
    for (const double value : values) {
      low = value < low ? value : low;
      high = value > high ? value : high;
      any_negative |= __double2hiint(value);
      all_negative &= __double2hiint(value);
      has_nan |= is_nan(value);
    }
    lowest = order_key(copysign(low, __hiloint2double(any_negative, 0)));
    highest = has_nan ? most_of<Key> : order_key(copysign(high, __hiloint2double(all_negative, 0)));
  }

  /// Making a key of each would take longer than comparing their bits as they are, in pairs. With
  /// no sign, the bits put the positive values first, and then the negative ones, by their
  /// magnitude.
  template <unsigned Count>
  __device__ void take_short_floats(const unsigned (&words)[Count]) {
    unsigned first = ~0U;
    unsigned last = 0;
    unsigned most_positive = 0x80008000;
    for (unsigned i = 0; i < Count; i += 2) {
      first = __vimin3_u16x2(first, words[i], words[i + 1]);
      last = __vimax3_u16x2(last, words[i], words[i + 1]);
      most_positive = __vimax3_s16x2(most_positive, words[i], words[i + 1]);
    }
    const int nearest = static_cast<int>(min(first, first << 16)) >> 16;
    const int farthest = static_cast<int>(max(last, last << 16)) >> 16;
    const int top = max(static_cast<int>(most_positive), static_cast<int>(most_positive << 16));
    lowest = farthest < 0 ? farthest ^ 0x7fff : nearest;
    highest = nearest < 0 ? nearest ^ 0x7fff : top >> 16;
  }

  /// order_key() of every integer in a word.
  __device__ static unsigned keys_of(unsigned word) {
    return std::is_unsigned_v<T> ? word ^ (sizeof(T) == 1 ? 0x80808080 : 0x80008000) : word;
  }

  /// Unpacking narrow elements would take longer than reading them, so they are compared as pairs
  /// of 16 bits. A byte is compared as the top half of one; what lies below it only breaks ties.
  template <unsigned Count>
  __device__ void add_words(const unsigned (&words)[Count]) {
    unsigned low = 0x7fff7fff;
    unsigned high = 0x80008000;
    const auto take = [&](unsigned first, unsigned second) {
      low = __vimin3_s16x2(low, first, second);
      high = __vimax3_s16x2(high, first, second);
    };
    for (unsigned i = 0; i < Count; i += 2) {
      take(keys_of(words[i]), keys_of(words[i + 1]));
      if (sizeof(T) == 1) take(keys_of(words[i]) << 8, keys_of(words[i + 1]) << 8);
    }
    constexpr unsigned below = 32 - 8 * sizeof(T);
    lowest = min(lowest, min(static_cast<int>(low), static_cast<int>(low << 16)) >> below);
    highest = max(highest, max(static_cast<int>(high), static_cast<int>(high << 16)) >> below);
  }
};

}  // namespace cudakit::kernels
