// Generated input. A value depends only on its index, so any thread on any device can make it.
#pragma once

#include <cstdint>

#include "core/host_device.hpp"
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
  double constant = 0;
  std::uint64_t state = 0;

  template <class T>
  [[nodiscard]] CUDAKIT_HOST_DEVICE T at(std::uint64_t index) const {
    if (fill == Fill::constant) return static_cast<T>(constant);
    if (fill == Fill::iota) return static_cast<T>(index);
    // As many bits as T holds, so that nothing is rounded up to 1.
    constexpr int bits = sizeof(T) == 4 ? 24 : 53;
    constexpr T step = T{1} / static_cast<T>(std::int64_t{1} << bits);
    return static_cast<T>(static_cast<std::int64_t>(random_bits(state, index) >> (64 - bits))) *
           step;
  }
};

/// `operand` is 0 or 1.
inline Generator generator_for(const Generated& input, unsigned operand) {
  return {input.fill, input.constants[operand], random_bits(input.seed, operand)};
}

}  // namespace cudakit
