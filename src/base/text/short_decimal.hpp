#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace cudakit {

/// Reads up to eight digits, or seven and a `point`, after any minus sign, correctly rounded. It
/// takes them as one word, with no loop whose length would be mispredicted. False for anything
/// else, or if that word would pass `limit`, the end of the memory.
template <std::floating_point Real>
[[gnu::always_inline]] inline bool read_short_decimal(std::string_view text, const char* limit,
                                                      char point, Real& value) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each = 0x0101'0101'0101'0101;
  static constexpr std::array<Real, 16> divisors{1,  10,  100,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 -1, -10, -100, -1e3, -1e4, -1e5, -1e6, -1e7};
  const char* first = text.data();
  const char* last = first + text.size();
  if (limit - first < 9) return false;
  const int minus = *first == '-' ? 1 : 0;
  const auto size = last - first - minus;
  if (size < 1 || size > 8) return false;
  std::uint64_t digits = 0;
  std::memcpy(&digits, first + minus, sizeof digits);
  digits = (digits ^ '0' * each) << (64 - 8 * size);  // Zeros come in before the first.
  int places = 0;
  if (const std::uint64_t others = (digits | (digits + (0x80 - 10) * each)) & 0x80 * each) {
    places = std::countl_zero(others) / 8;
    if ((others & (others - 1)) != 0 || last[-1 - places] != point || size == 1) return false;
    const std::uint64_t before = (others >> 7) - 1;
    digits = (digits & before) << 8 | (digits & ~before << 8);
  }
  // Neighbours join into pairs, fours and an eight.
  digits = (digits * (10 << 8 | 1)) >> 8 & 0x00ff'00ff'00ff'00ff;
  digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000'ffff'0000'ffff;
  digits = (digits * (std::uint64_t{10'000} << 32 | 1)) >> 32;
  // Even a float holds seven digits exactly, so there is only one rounding.
  value = static_cast<Real>(static_cast<std::int32_t>(digits)) /
          divisors[static_cast<std::size_t>(8 * minus + places)];
  return true;
}

}  // namespace cudakit
