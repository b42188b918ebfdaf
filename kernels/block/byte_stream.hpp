#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace cudakit {

/// As lowest_bit(), in a third of the instructions.
CUDAKIT_HOST_DEVICE inline unsigned lowest_of_32(unsigned bits) {
  return highest_bit(bits & (0 - bits));
}

/// Reads from any bit or byte of an array by aligned loads, the only kind that a GPU has.
struct ByteStream {
  /// Bytes that must be readable after the array. What they hold does not matter.
  static constexpr unsigned padding = 16;

  const std::uint32_t* words;
  unsigned size;  ///< In bytes; under 2^28.

  /// The 64 bits from `position` on. Any position is safe.
  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint64_t peek(unsigned position) const {
    return from_word(words + lesser(position / 32, size / 4), position % 32);
  }

  /// `index` is at most `size`.
  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint64_t eight_bytes(unsigned index) const {
    return from_word(words + index / 4, 8 * index % 32);
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint8_t byte(unsigned index) const {
    return reinterpret_cast<const std::uint8_t*>(words)[index];
  }

 private:
  CUDAKIT_HOST_DEVICE static std::uint64_t from_word(const std::uint32_t* at, unsigned shift) {
    return std::uint64_t{funnel(at[1], at[2], shift)} << 32 | funnel(at[0], at[1], shift);
  }

  CUDAKIT_HOST_DEVICE static std::uint32_t funnel(std::uint32_t low, std::uint32_t high,
                                                  unsigned shift) {
#ifdef __CUDA_ARCH__
    return __funnelshift_r(low, high, shift);
#else
    return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> shift);
#endif
  }
};

/// From any address in an array that is aligned and padded as for ByteStream.
CUDAKIT_HOST_DEVICE inline std::uint64_t load_eight_bytes(const std::uint8_t* from) {
  const auto skew = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(from) % 4);
  return ByteStream{reinterpret_cast<const std::uint32_t*>(from - skew), skew}.eight_bytes(skew);
}

/// `to` must be a multiple of 8.
CUDAKIT_HOST_DEVICE inline void store_eight_bytes(std::uint8_t* to, std::uint64_t bytes) {
  memcpy(__builtin_assume_aligned(to, 8), &bytes, sizeof bytes);
}

/// Keeps the first `count` of eight bytes, or all.
CUDAKIT_HOST_DEVICE inline std::uint64_t first_bytes(std::uint64_t bytes, unsigned count) {
  return count < 8 ? bytes & ((std::uint64_t{1} << 8 * count) - 1) : bytes;
}

/// How many of eight bytes are zero before the first that is not. There must be one.
CUDAKIT_HOST_DEVICE inline unsigned leading_zero_bytes(std::uint64_t bytes) {
  const auto low = static_cast<unsigned>(bytes);
  return lowest_of_32(low != 0 ? low : static_cast<unsigned>(bytes >> 32)) / 8 + (low != 0 ? 0 : 4);
}

/// Bit k is set if byte k is not zero.
CUDAKIT_HOST_DEVICE inline unsigned nonzero_bytes(std::uint64_t bytes) {
  constexpr std::uint64_t low_sevens = 0x7f7f7f7f7f7f7f7f;
  const std::uint64_t high_bits = (((bytes & low_sevens) + low_sevens) | bytes) & ~low_sevens;
  return static_cast<unsigned>(high_bits * 0x0002040810204081 >> 56);  // Gathers the 8 bits.
}

}  // namespace cudakit
