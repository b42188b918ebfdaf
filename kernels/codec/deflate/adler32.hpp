#pragma once

#include <cstdint>

#include "block/byte_stream.hpp"

namespace cudakit {

constexpr unsigned adler_bytes = 4;
constexpr std::uint32_t adler_modulus = 65521;

/// The sum of eight bytes, each times the same byte of `weights`.
CUDAKIT_HOST_DEVICE inline unsigned dot_product(std::uint64_t bytes, std::uint64_t weights) {
#ifdef __CUDA_ARCH__
  return __dp4a(
      static_cast<unsigned>(bytes), static_cast<unsigned>(weights),
      __dp4a(static_cast<unsigned>(bytes >> 32), static_cast<unsigned>(weights >> 32), 0U));
#else
  unsigned sum = 0;
  for (; bytes != 0; bytes >>= 8, weights >>= 8)
    sum += static_cast<unsigned>((bytes & 0xff) * (weights & 0xff));
  return sum;
#endif
}

/// Adler-32 is a plain sum of the bytes, and one in which each is weighted by its distance from the
/// end. So threads can take the bytes of [first, end) in any order, and add up their sums.
template <class Team>
CUDAKIT_HOST_DEVICE std::uint32_t adler32_of(const Team& team, ByteStream data, unsigned first,
                                             unsigned end) {
  typename Team::template Private<std::uint64_t> weighted_sums{};
  const unsigned plain = team.sum([&](unsigned thread) {
    std::uint64_t plain_sum = 0;
    for (unsigned at = first + 8 * thread; at < end; at += 8 * Team::size) {
      const std::uint64_t bytes = first_bytes(data.eight_bytes(at), end - at);
      const std::uint64_t sum = dot_product(bytes, 0x0101010101010101);
      plain_sum += sum;
      weighted_sums[thread] += sum * (end - at) - dot_product(bytes, 0x0706050403020100);
    }
    return static_cast<unsigned>(plain_sum % adler_modulus);
  });
  const unsigned weighted = team.sum([&](unsigned thread) {
    return static_cast<unsigned>(weighted_sums[thread] % adler_modulus);
  });
  return (weighted + (end - first) % adler_modulus) % adler_modulus << 16 |
         (plain + 1) % adler_modulus;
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
