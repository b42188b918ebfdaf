// min and max as integer comparisons, which no order of evaluation can change: -0 is below +0, and
// a NaN lies beyond one of the infinities, so it ends up as an extreme.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/element.hpp"

namespace cudakit {

template <class T>
using OrderKey = std::conditional_t<sizeof(T) <= 4, std::int32_t, std::int64_t>;

/// A signed integer of T's own size.
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 1, std::int8_t,
                                  std::conditional_t<sizeof(T) == 2, std::int16_t, OrderKey<T>>>;

/// Turns T's bits into two's complement order, and back.
template <class T>
CUDAKIT_HOST_DEVICE BitsOf<T> reorder(BitsOf<T> bits) {
  using Bits = BitsOf<T>;
  constexpr auto magnitude = static_cast<Bits>((std::uint64_t{1} << (8 * sizeof(T) - 1)) - 1);
  if constexpr (std::is_unsigned_v<T>) return static_cast<Bits>(bits ^ ~magnitude);
  if constexpr (std::is_integral_v<T>) return bits;
  return static_cast<Bits>(bits ^ (bits >> (8 * sizeof(T) - 1) & magnitude));
}

template <class T>
CUDAKIT_HOST_DEVICE OrderKey<T> order_key(T value) {
  return reorder<T>(reinterpret_bits<BitsOf<T>>(value));
}

/// An order key without a sign, in the low bits, whose digits sort as the values do.
template <class T>
using RadixKey = std::make_unsigned_t<OrderKey<T>>;

template <class T>
CUDAKIT_HOST_DEVICE RadixKey<T> radix_key(T value) {
  return static_cast<RadixKey<T>>(order_key(value)) + (RadixKey<T>{1} << (8 * sizeof(T) - 1));
}

template <class T>
CUDAKIT_HOST_DEVICE T from_order_key(std::int64_t key) {
  return reinterpret_bits<T>(reorder<T>(static_cast<BitsOf<T>>(key)));
}

template <class T>
T from_radix_key(std::uint64_t key) {
  return from_order_key<T>(static_cast<std::int64_t>(key - (1ULL << (8 * sizeof(T) - 1))));
}

/// The lowest and highest key seen, each stored so that it only grows, from all zero bytes.
struct Extremes {
  static constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  std::uint64_t depth = 0;
  std::uint64_t height = 0;

  CUDAKIT_HOST_DEVICE static Extremes of_keys(std::int64_t lowest, std::int64_t highest) {
    return {~(static_cast<std::uint64_t>(lowest) ^ sign),
            static_cast<std::uint64_t>(highest) ^ sign};
  }

  CUDAKIT_HOST_DEVICE static Extremes of_a_nan() { return {~std::uint64_t{0}, ~std::uint64_t{0}}; }

  void merge(const Extremes& other) {
    if (other.depth > depth) depth = other.depth;
    if (other.height > height) height = other.height;
  }

  // T is the type that the keys were made from.
  template <class T>
  [[nodiscard]] CUDAKIT_HOST_DEVICE T lowest() const {
    return from_order_key<T>(static_cast<std::int64_t>(~depth ^ sign));
  }
  template <class T>
  [[nodiscard]] CUDAKIT_HOST_DEVICE T highest() const {
    return from_order_key<T>(static_cast<std::int64_t>(height ^ sign));
  }
  template <class T>
  [[nodiscard]] CUDAKIT_HOST_DEVICE bool has_nan() const {
    return is_nan(lowest<T>()) || is_nan(highest<T>());
  }

  /// As argmin and argmax compare: the two zeros are equal, and a NaN beats everything.
  template <class T>
  [[nodiscard]] CUDAKIT_HOST_DEVICE Extremes ranks() const {
    if constexpr (std::is_integral_v<T>) return *this;
    if (has_nan<T>()) return of_a_nan();
    const Extremes minus_zero = of_keys(-1, -1);
    return {depth == minus_zero.depth ? depth - 1 : depth,
            height == minus_zero.height ? height + 1 : height};
  }
};

template <class T>
CUDAKIT_HOST_DEVICE Extremes ranks_of(T value) {
  return Extremes::of_keys(order_key(value), order_key(value)).template ranks<T>();
}

/// The best rank seen, and the first index that has it. All zero bytes lose to any element.
struct Place {
  std::uint64_t rank = 0;
  std::uint64_t earliness = 0;

  CUDAKIT_HOST_DEVICE static Place at(std::uint64_t index, std::uint64_t rank) {
    return {rank, ~index};
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE bool found() const { return earliness != 0; }
  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint64_t index() const { return ~earliness; }

  CUDAKIT_HOST_DEVICE void merge(const Place& other) {
    if (other.rank > rank || (other.rank == rank && other.earliness > earliness)) *this = other;
  }
};

struct Places {
  Place lowest{};
  Place highest{};

  /// Of a group of elements that starts at `index`.
  CUDAKIT_HOST_DEVICE static Places at(std::uint64_t index, const Extremes& ranks) {
    return {Place::at(index, ranks.depth), Place::at(index, ranks.height)};
  }

  CUDAKIT_HOST_DEVICE void merge(const Places& other) {
    lowest.merge(other.lowest);
    highest.merge(other.highest);
  }

  /// Replaces each index by `renumber(index)`.
  template <class Renumber>
  void renumber(const Renumber& renumber) {
    for (Place* place : {&lowest, &highest}) {
      if (place->found()) *place = Place::at(renumber(place->index()), place->rank);
    }
  }
};

}  // namespace cudakit
