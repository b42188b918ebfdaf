// Generated input. A value depends only on its index, so any thread on any device can make it.
#pragma once

#include <cstdint>

#include "core/element.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {

/// Output `index` of the SplitMix64 generator that starts from `state`.
CUDAKIT_HOST_DEVICE inline std::uint64_t random_bits(std::uint64_t state, std::uint64_t index) {
  std::uint64_t bits = state + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

struct Generator {
  Fill fill = Fill::random;
  AnyElement constant{};
  std::uint64_t state = 0;
  std::uint64_t first = 0;  ///< The index of element 0.

  template <class T>
  [[nodiscard]] CUDAKIT_HOST_DEVICE T at(std::uint64_t i) const {
    if (fill == Fill::constant) return constant.as<T>();
    if (fill == Fill::iota) return cast<T>(first + i);
    const std::uint64_t random = random_bits(state, first + i);
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(random >> 58);  // So small that no type overflows in a sum of two.
    } else {
      // As many bits as T holds, so that nothing is rounded up to 1.
      constexpr int bits = significant_bits<T>;
      using Real = std::conditional_t<sizeof(T) == 8, double, float>;
      constexpr Real step = Real{1} / static_cast<Real>(std::int64_t{1} << bits);
      return cast<T>(static_cast<Real>(static_cast<std::int64_t>(random >> (64 - bits))) * step);
    }
  }
};

}  // namespace cudakit
