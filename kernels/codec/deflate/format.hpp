// The numbers of the deflate format (RFC 1951).
#pragma once

#include <cstdint>

#include "codec/huffman/bits.hpp"

namespace cudakit::deflate {

using huffman::low_bits;

enum class BlockType : std::uint8_t { stored, fixed, dynamic, invalid };

constexpr unsigned end_of_block = 256;
constexpr unsigned first_length_symbol = 257;
constexpr unsigned literal_symbols = 286;  ///< Literals, the end of the block, and lengths.
constexpr unsigned distance_symbols = 30;
constexpr unsigned header_symbols = 19;  ///< Of the code in which a block's codes are sent.
constexpr unsigned longest_code = 15;
constexpr unsigned longest_header_code = 7;
constexpr unsigned shortest_match = 3;
constexpr unsigned longest_match = 258;
constexpr unsigned window = 32768;

/// No stream grows by more than this factor: 258 bytes for two bits.
constexpr std::uint64_t greatest_ratio = 1032;

/// What a symbol stands for: `base` plus the value of the `extra_bits` that follow it.
struct Range {
  unsigned base;
  unsigned extra_bits;
};

/// After the first eight, each four symbols have one more extra bit.
CUDAKIT_HOST_DEVICE inline Range length_range(unsigned symbol) {
  const unsigned index = symbol - first_length_symbol;
  if (index == 28) return {longest_match, 0};
  if (index < 8) return {shortest_match + index, 0};
  const unsigned extra = index / 4 - 1;
  return {shortest_match + ((4 + index % 4) << extra), extra};
}

/// After the first four, each two symbols have one more extra bit.
CUDAKIT_HOST_DEVICE inline Range distance_range(unsigned symbol) {
  if (symbol < 4) return {1 + symbol, 0};
  const unsigned extra = symbol / 2 - 1;
  return {1 + ((2 + symbol % 2) << extra), extra};
}

/// Of a literal's or a length's symbol, or of a distance's plus `literal_symbols`.
CUDAKIT_HOST_DEVICE inline unsigned extra_bits_of(unsigned symbol) {
  if (symbol < first_length_symbol) return 0;
  return (symbol < literal_symbols ? length_range(symbol)
                                   : distance_range(symbol - literal_symbols))
      .extra_bits;
}

CUDAKIT_HOST_DEVICE inline unsigned length_symbol(unsigned length) {
  if (length == longest_match) return literal_symbols - 1;
  const unsigned above = length - shortest_match;
  const unsigned extra = highest_bit(above | 4) - 2;
  return first_length_symbol + 4 * extra + (above >> extra);
}

CUDAKIT_HOST_DEVICE inline unsigned distance_symbol(unsigned distance) {
  const unsigned extra = highest_bit((distance - 1) | 2) - 1;
  return 2 * extra + ((distance - 1) >> extra);
}

/// Header symbols 16, 17 and 18 repeat the last length, or zero.
CUDAKIT_HOST_DEVICE inline Range repeat_range(unsigned symbol) {
  return symbol == 18 ? Range{11, 7} : Range{3, symbol - 14};
}

/// The header symbol whose length is sent at `position`: 16, 17, 18, 0, 8, 7, 9, 6, ..., 1, 15.
CUDAKIT_HOST_DEVICE inline unsigned header_symbol_at(unsigned position) {
  if (position < 4) return (16 + position) % header_symbols;
  return position % 2 == 0 ? 6 + position / 2 : 9 - position / 2;
}

}  // namespace cudakit::deflate
