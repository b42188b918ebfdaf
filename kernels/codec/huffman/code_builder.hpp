#pragma once

#include "block/team.hpp"
#include "codec/huffman/bits.hpp"

namespace cudakit::huffman {

/// Builds a canonical Huffman code of limited length from symbol counts.
template <unsigned Symbols, unsigned Longest>
class CodeBuilder {
 public:
  template <class Team>
  CUDAKIT_HOST_DEVICE void build(const Team& team, const unsigned* counts) {
    static_assert(Symbols <= Team::size);
    // Some decoders refuse a code of fewer than two symbols.
    const unsigned padded = team.sum([&](unsigned symbol) {
      return symbol < Symbols && counts[symbol] > 0 ? 1U : 0U;
    }) < 2
                                ? 2
                                : 0;
    const auto count_of = [&](unsigned symbol) {
      return greater(counts[symbol], symbol < padded ? 1 : 0);
    };

    // A sort in one step: each symbol counts those that are rarer.
    typename Team::template Private<unsigned> ranks;
    const unsigned used = team.sum([&](unsigned symbol) {
      if (symbol >= Symbols || count_of(symbol) == 0) return 0U;
      const unsigned own = count_of(symbol);
      // With no branch, a core can use vectors. A count of 0 wraps, and so is not the rarer.
      unsigned rank = 0;
      for (unsigned other = 0; other < Symbols; ++other)
        rank += count_of(other) - 1 < own - (other < symbol ? 0 : 1) ? 1 : 0;
      leaves_[ranks[symbol] = rank] = own;
      return 1U;
    });
    team.alone([&] {
      join_leaves(used);
      count_lengths(used);
    });
    team.each([&](unsigned symbol) {
      if (symbol < Symbols)
        lengths_[symbol] = count_of(symbol) == 0 ? 0 : length_of_rank(ranks[symbol]);
    });
    team.range(Symbols, [&](unsigned symbol) { codes_[symbol] = code_of(symbol); });
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned length(unsigned symbol) const {
    return lengths_[symbol];
  }
  /// In the order in which its bits are written.
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned code(unsigned symbol) const { return codes_[symbol]; }

 private:
  /// Huffman's algorithm with two queues: new nodes come out in order, so no heap is needed. Once
  /// a node has been joined, its weight is replaced by its parent's index.
  CUDAKIT_HOST_DEVICE void join_leaves(unsigned used) {
    unsigned leaf = 0;
    unsigned node = 0;
    for (unsigned made = 0; made + 1 < used; ++made) {
      unsigned weight = 0;
      for (int child = 0; child < 2; ++child) {
        if (node == made || (leaf < used && leaves_[leaf] <= nodes_[node])) {
          weight += leaves_[leaf++];
        } else {
          weight += nodes_[node];
          nodes_[node++] = made;
        }
      }
      nodes_[made] = weight;
    }
  }

  /// From the root down, each node turns one code into two that are a bit longer. Where those would
  /// be too long, it splits the longest code that still has room instead, so the code stays
  /// complete.
  CUDAKIT_HOST_DEVICE void count_lengths(unsigned used) {
    for (unsigned& count : of_length_) count = 0;
    of_length_[1] = 2;
    nodes_[used - 2] = 0;
    for (unsigned node = used - 2; node-- > 0;) {
      nodes_[node] = nodes_[nodes_[node]] + 1;  // Now its depth.
      unsigned length = lesser(nodes_[node], Longest - 1);
      while (of_length_[length] == 0) --length;
      of_length_[length] -= 1;
      of_length_[length + 1] += 2;
    }
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint8_t length_of_rank(unsigned rank) const {
    unsigned length = Longest;
    for (; rank >= of_length_[length]; --length) rank -= of_length_[length];
    return static_cast<std::uint8_t>(length);
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint16_t code_of(unsigned symbol) const {
    const unsigned length = lengths_[symbol];
    if (length == 0) return 0;
    unsigned code = 0;
    for (unsigned shorter = 1; shorter < length; ++shorter) code = (code + of_length_[shorter]) * 2;
    for (unsigned other = 0; other < symbol; ++other) code += lengths_[other] == length ? 1 : 0;
    return static_cast<std::uint16_t>(reverse_bits(code, length));
  }

  unsigned leaves_[Symbols];
  unsigned nodes_[Symbols];
  unsigned of_length_[Longest + 1];
  std::uint16_t codes_[Symbols];
  std::uint8_t lengths_[Symbols];
};

}  // namespace cudakit::huffman
