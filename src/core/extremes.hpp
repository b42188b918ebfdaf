// min and max as integer comparisons, which no order of evaluation can change: -0 is below +0, and
// a NaN lies beyond one of the infinities, so it ends up as an extreme.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/host_device.hpp"

namespace cudakit {

template <class T>
using OrderKey = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

/// Turns sign and magnitude into two's complement order, and back.
template <class Key>
CUDAKIT_HOST_DEVICE Key flip_if_negative(Key bits) {
  return bits ^ static_cast<Key>(
                    static_cast<std::make_unsigned_t<Key>>(bits >> (8 * sizeof bits - 1)) >> 1);
}

template <class T>
CUDAKIT_HOST_DEVICE OrderKey<T> order_key(T value) {
  return flip_if_negative(reinterpret_bits<OrderKey<T>>(value));
}

template <class T>
CUDAKIT_HOST_DEVICE T from_order_key(OrderKey<T> key) {
  return reinterpret_bits<T>(flip_if_negative(key));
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

  void merge(const Extremes& other) {
    depth = std::max(depth, other.depth);
    height = std::max(height, other.height);
  }

  struct Values {
    double min;
    double max;
  };

  /// T is the type that the keys were made from.
  template <class T>
  [[nodiscard]] Values values() const {
    const T min = from_order_key<T>(static_cast<OrderKey<T>>(~depth ^ sign));
    const T max = from_order_key<T>(static_cast<OrderKey<T>>(height ^ sign));
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    return std::isnan(min) || std::isnan(max) ? Values{nan, nan} : Values{min, max};
  }
};

}  // namespace cudakit
