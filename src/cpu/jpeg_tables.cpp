// The Huffman tables of jpeg_codec.hpp, from a DHT segment's.
#include <algorithm>
#include <bit>

#include "cpu/jpeg_codec.hpp"

namespace cudakit::cpu {
namespace {

using jpeg::longest_code;

constexpr unsigned largest_dc_size = 11;
constexpr unsigned largest_ac_size = 10;

/// Calls visit(symbol, code, length), by Annex C of the standard.
template <class Visit>
void for_each_code(const jpeg::TableSpec& spec, const Visit& visit) {
  const std::uint8_t* symbol = spec.symbols;
  for (unsigned length = 1, code = 0; length <= longest_code; ++length, code *= 2) {
    for (unsigned k = 0; k < spec.counts[length - 1]; ++k) visit(*symbol++, code++, length);
  }
}

HuffmanTable::Symbol meaning_of(unsigned symbol, unsigned code, unsigned length, bool is_dc) {
  const bool is_valid = is_dc ? symbol <= largest_dc_size : symbol % 16 <= largest_ac_size;
  const unsigned size = is_valid ? symbol % 16 : 0;
  const bool ends_block = size == 0 && symbol != jpeg::sixteen_zeros;
  const unsigned advance = is_dc ? 0 : (ends_block ? jpeg::block_samples : symbol / 16 + 1);
  return {static_cast<std::uint8_t>(length + size),
          is_valid ? static_cast<std::uint8_t>(advance) : HuffmanTable::invalid,
          static_cast<std::uint16_t>((1 - code) << size)};
}

unsigned size_of(int value) {
  return static_cast<unsigned>(std::bit_width(static_cast<unsigned>(std::abs(value))));
}

/// A negative value is written as its magnitude's bits, inverted.
unsigned with_value(unsigned entry, int value, unsigned size) {
  const unsigned bits = static_cast<unsigned>(value < 0 ? value - 1 : value) & ((1U << size) - 1);
  return (entry / 64 << size | bits) * 64 + entry % 64 + size;
}

std::array<unsigned, jpeg::symbol_count> entries_of(const jpeg::TableSpec& spec) {
  std::array<unsigned, jpeg::symbol_count> entries{};
  for_each_code(spec, [&](unsigned symbol, unsigned code, unsigned length) {
    entries[symbol] = code * 64 + length;
  });
  return entries;
}

}  // namespace

HuffmanTable::HuffmanTable(const jpeg::TableSpec& spec, bool is_dc) {
  unsigned count = 0;
  for_each_code(spec, [&](unsigned symbol, unsigned code, unsigned length) {
    const Symbol meaning = in_order_[count++] = meaning_of(symbol, code, length, is_dc);
    if (length <= index_bits)
      std::fill_n(&short_codes_[code << (index_bits - length)], 1U << (index_bits - length),
                  meaning);
    ends_[length] = (code + 1) << (longest_code - length);
    counts_[length] = count;
  });
}

const HuffmanTable::Symbol& HuffmanTable::find_long(std::uint64_t bits) const {
  static constexpr Symbol missing{1, invalid, 0};
  const auto top = static_cast<unsigned>(bits >> (64 - longest_code));
  for (unsigned length = index_bits + 1; length <= longest_code; ++length) {
    if (top < ends_[length])
      return in_order_[counts_[length] - 1 -
                       ((ends_[length] - 1 - top) >> (longest_code - length))];
  }
  return missing;
}

SymbolCodes::SymbolCodes(const jpeg::TableSpec& dc_spec, const jpeg::TableSpec& ac_spec)
    : dc_symbols(entries_of(dc_spec)) {
  const std::array ac_symbols = entries_of(ac_spec);
  end_of_block = ac_symbols[jpeg::end_of_block];
  sixteen_zeros = ac_symbols[jpeg::sixteen_zeros];
  for (int value = -largest_value; value <= largest_value; ++value) {
    const unsigned size = size_of(value);
    for (unsigned run = 0; run < 16; ++run)
      ac[largest_value + value][run] = with_value(ac_symbols[16 * run + size], value, size);
  }
}

unsigned SymbolCodes::of_dc(int difference) const {
  const unsigned size = size_of(difference);
  return with_value(dc_symbols[size], difference, size);
}

}  // namespace cudakit::cpu
