#pragma once

#include <cstdint>

#include "codec/huffman/bits.hpp"

namespace cudakit::huffman {

/// Decodes one Huffman code. Codes of up to FastBits take one look-up. Longer ones are found from
/// the code's canonical form, in which the codes of each length are consecutive numbers.
template <unsigned Symbols, unsigned Longest, unsigned FastBits>
class DecodeTable {
 public:
  /// What an unused bit pattern decodes to.
  static constexpr unsigned no_symbol = 0xfff;

  struct Decoded {
    unsigned symbol;
    unsigned length;
  };

  template <class Team>
  CUDAKIT_HOST_DEVICE void build(const Team& team, const std::uint8_t* lengths, unsigned symbols) {
    team.range(Longest + 1, [&](unsigned length) {
      unsigned count = 0;
      for (unsigned symbol = 0; symbol < symbols; ++symbol)
        count += lengths[symbol] == length ? 1 : 0;
      count_[length] = length == 0 ? 0 : count;
    });
    team.range(Longest + 1, [&](unsigned length) {
      unsigned rank = place_codes_of(length);
      for (unsigned symbol = symbols, left = count_[length]; left > 0;) {
        if (lengths[--symbol] != length) continue;
        by_rank_[--rank] = static_cast<std::uint16_t>(symbol);
        --left;
      }
    });
    fill_fast(team);
  }

  /// From how many codes there are of each length from 1, and their symbols in order.
  template <class Team>
  CUDAKIT_HOST_DEVICE void build_ranked(const Team& team, const std::uint8_t* counts,
                                        const std::uint8_t* symbols) {
    team.range(Symbols, [&](unsigned k) {
      by_rank_[k] = symbols[k];
      if (k <= Longest) count_[k] = k == 0 ? 0 : counts[k - 1];
    });
    team.range(Longest + 1, [&](unsigned length) { place_codes_of(length); });
    fill_fast(team);
  }

  /// Whether every bit pattern is exactly one code.
  [[nodiscard]] CUDAKIT_HOST_DEVICE bool is_complete() const {
    return end_[Longest] == 1U << Longest;
  }

  /// The format also allows no code at all, and a single code of one bit.
  [[nodiscard]] CUDAKIT_HOST_DEVICE bool is_legal() const {
    return is_complete() || (count_[1] <= 1 && end_[Longest] == end_[1]);
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE Decoded decode(std::uint64_t bits) const {
    const unsigned entry = fast_[low_bits(bits, FastBits)];
    if (entry != 0) return {entry >> 4, entry & 15};
    return search(low_bits(bits, Longest), FastBits + 1, Longest);
  }

 private:
  /// Returns how many codes are no longer.
  CUDAKIT_HOST_DEVICE unsigned place_codes_of(unsigned length) {
    unsigned end = 0;
    unsigned rank = 0;
    for (unsigned shorter = 1; shorter <= length; ++shorter) {
      end += count_[shorter] << (Longest - shorter);
      rank += count_[shorter];
    }
    end_[length] = end;
    rank_minus_code_[length] = rank - (end >> (Longest - length));
    return rank;
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE void fill_fast(const Team& team) {
    team.range(1U << FastBits, [&](unsigned bits) {
      const Decoded found = search(bits, 1, FastBits);
      fast_[bits] = static_cast<std::uint16_t>(
          found.symbol == no_symbol ? 0 : found.symbol << 4 | found.length);
    });
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE Decoded search(unsigned bits, unsigned shortest,
                                                   unsigned longest) const {
    const unsigned code = reverse_bits(bits, Longest);
    for (unsigned length = shortest; length <= longest; ++length) {
      if (code >= end_[length]) continue;
      return {by_rank_[rank_minus_code_[length] + (code >> (Longest - length))], length};
    }
    return {no_symbol, 1};
  }

  std::uint16_t fast_[1U << FastBits];
  std::uint16_t by_rank_[Symbols];
  unsigned count_[Longest + 1];
  /// One past the last code of each length, padded to the longest length.
  unsigned end_[Longest + 1];
  unsigned rank_minus_code_[Longest + 1];
};

}  // namespace cudakit::huffman
