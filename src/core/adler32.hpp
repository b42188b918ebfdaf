#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace cudakit {

constexpr unsigned adler_bytes = 4;
constexpr std::uint32_t adler_modulus = 65521;

/// Adler-32 is a plain sum of the bytes, and one in which each is weighted by its distance from the
/// end. So threads can take the bytes in any order, and add up their sums.
struct AdlerSums {
  std::uint64_t plain = 0;
  std::uint64_t weighted = 0;

  /// `to_end` is 1 for the last byte.
  CUDAKIT_HOST_DEVICE void add(unsigned byte, unsigned to_end) {
    plain += byte;
    weighted += std::uint64_t{to_end} * byte;
  }
};

/// The checksum of `size` bytes, from what each thread of a team has summed.
template <class Team, class Sums>
CUDAKIT_HOST_DEVICE std::uint32_t adler32_of(const Team& team, Sums& sums, unsigned size) {
  const unsigned plain = team.sum(
      [&](unsigned thread) { return static_cast<unsigned>(sums[thread].plain % adler_modulus); });
  const unsigned weighted = team.sum([&](unsigned thread) {
    return static_cast<unsigned>(sums[thread].weighted % adler_modulus);
  });
  return (weighted + size % adler_modulus) % adler_modulus << 16 | (plain + 1) % adler_modulus;
}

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
