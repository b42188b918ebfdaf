// Doubles that are decimals of up to nine digits, or NaN, in half their size.
#pragma once

#include <cstdint>
#include <span>

namespace cudakit::cpu {

/// A sign bit, and the value's size in units of its last place.
using DecimalCode = std::uint32_t;
constexpr std::size_t most_decimal_places = 9;

/// False if a code would not give back every bit of its value.
bool pack_decimals(const std::uint8_t* doubles, std::size_t places, std::span<DecimalCode> codes);
void unpack_decimals(std::span<const DecimalCode> codes, std::size_t places, std::uint8_t* doubles);

}  // namespace cudakit::cpu
