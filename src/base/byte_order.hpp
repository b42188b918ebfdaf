#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "base/buffer.hpp"

namespace cudakit {

/// The unsigned integer of `size` bytes at `at`, which the caller has checked is inside `bytes`.
inline std::uint32_t read_big(Bytes bytes, std::size_t at, std::size_t size) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < size; ++i) value = value << 8 | bytes[at + i];
  return value;
}

inline std::uint32_t read_little(Bytes bytes, std::size_t at, std::size_t size) {
  std::uint32_t value = 0;
  for (std::size_t i = size; i-- > 0;) value = value << 8 | bytes[at + i];
  return value;
}

/// The last `size` bytes of `value`, the highest first.
inline std::string big_endian(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (std::size_t i = size; i-- > 0;) bytes += static_cast<char>(value >> 8 * i);
  return bytes;
}

/// The same bytes, the lowest first.
inline std::string little_endian(std::uint64_t value, std::size_t size) {
  const std::string bytes = big_endian(value, size);
  return {bytes.rbegin(), bytes.rend()};
}

/// Between big-endian values of `size` bytes and the host's.
inline void swap_bytes(std::span<std::uint8_t> bytes, std::size_t size) {
  const auto each = [&]<class Word>(Word word, auto swapped) {
    for (std::size_t i = 0; i + sizeof word <= bytes.size(); i += sizeof word) {
      std::memcpy(&word, &bytes[i], sizeof word);
      word = swapped(word);
      std::memcpy(&bytes[i], &word, sizeof word);
    }
  };
  if (size == 2) each(std::uint16_t{}, [](std::uint16_t word) { return __builtin_bswap16(word); });
  if (size == 4) each(std::uint32_t{}, [](std::uint32_t word) { return __builtin_bswap32(word); });
  if (size == 8) each(std::uint64_t{}, [](std::uint64_t word) { return __builtin_bswap64(word); });
}

}  // namespace cudakit
