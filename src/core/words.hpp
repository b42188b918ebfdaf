#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace cudakit {

/// Reads from any bit or byte of an array by aligned loads, the only kind that a GPU has.
struct Words {
  /// Bytes that must be readable after the array. What they hold does not matter.
  static constexpr unsigned padding = 16;

  const std::uint32_t* words;
  unsigned size;  ///< In bytes; under 2^28.

  /// The 64 bits from `position` on. Any position is safe.
  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint64_t peek(unsigned position) const {
    const std::uint32_t* at = words + lesser(position / 32, size / 4);
    const unsigned shift = position % 32;
    return std::uint64_t{funnel(at[1], at[2], shift)} << 32 | funnel(at[0], at[1], shift);
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint64_t eight_bytes(unsigned index) const {
    return peek(8 * index);
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint8_t byte(unsigned index) const {
    return reinterpret_cast<const std::uint8_t*>(words)[index];
  }

 private:
  CUDAKIT_HOST_DEVICE static std::uint32_t funnel(std::uint32_t low, std::uint32_t high,
                                                  unsigned shift) {
    return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> shift);
  }
};

}  // namespace cudakit
