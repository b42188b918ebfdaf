#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace cudakit {

constexpr std::uint32_t adler_modulus = 65521;

/// The Adler-32 of two byte strings end to end, from that of each.
CUDAKIT_HOST_DEVICE inline std::uint32_t join_adler32(std::uint32_t first, std::uint32_t second,
                                                      std::uint64_t second_size) {
  // Each starts its running sum at 1, and only one of the two may count.
  const std::uint64_t carried = (first & 0xffff) + adler_modulus - 1;
  const std::uint64_t low = carried + (second & 0xffff);
  const std::uint64_t high = (first >> 16) + (second >> 16) + second_size % adler_modulus * carried;
  return static_cast<std::uint32_t>(high % adler_modulus << 16 | low % adler_modulus);
}

}  // namespace cudakit
