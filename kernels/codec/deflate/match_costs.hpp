#pragma once

#include "codec/deflate/piece.hpp"

namespace cudakit::deflate {

/// Guesses what tokens will cost before their codes exist. In a photo most short matches take more
/// bits than the literals that they replace. Costs are in eighths of a bit, and in integers, so
/// that every device decides alike.
class MatchCosts {
 public:
  static constexpr unsigned bit = 8;

  /// From how often each byte occurs in the piece.
  template <class Team>
  CUDAKIT_HOST_DEVICE void start(const Team& team, const unsigned* byte_counts, unsigned total) {
    team.range(literal_symbols + distance_symbols, [&](unsigned symbol) {
      const std::uint8_t guess = symbol < literal_symbols ? first_length_cost : first_distance_cost;
      set(symbol, symbol < end_of_block ? cost_of(byte_counts[symbol], total) : guess);
    });
  }

  /// From the tokens chosen so far.
  template <class Team>
  CUDAKIT_HOST_DEVICE void learn(const Team& team, const SymbolCounts& counts) {
    const unsigned tokens =
        team.sum([&](unsigned k) { return k < literal_symbols ? counts.literals[k] : 0; });
    const unsigned matches =
        team.sum([&](unsigned k) { return k < distance_symbols ? counts.distances[k] : 0; });
    team.range(literal_symbols + distance_symbols, [&](unsigned symbol) {
      set(symbol, symbol < literal_symbols ? cost_of(counts.literals[symbol], tokens + unseen)
                                           : cost_of(counts.distances[symbol - literal_symbols],
                                                     matches + distance_symbols));
    });
  }

  /// What a match saves over literals. `head` holds its first eight bytes; the rest count as cheap.
  [[nodiscard]] CUDAKIT_HOST_DEVICE int saving(std::uint64_t head, unsigned length,
                                               unsigned distance) const {
    unsigned as_literals = length > 8 ? (length - 8) * 2 * bit : 0;
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < 8; ++k) as_literals += k < length ? costs_[head >> 8 * k & 0xff] : 0U;
    return static_cast<int>(as_literals - costs_[length_symbol(length)] -
                            costs_[literal_symbols + distance_symbol(distance)] - margin);
  }

 private:
  static constexpr std::uint8_t first_length_cost = 13 * bit / 2;
  static constexpr std::uint8_t first_distance_cost = 4 * bit;
  /// Keeps the first few tokens from passing for all that there will be.
  static constexpr unsigned unseen = 64;
  /// A match that only just pays can be in the way of a better one.
  static constexpr unsigned margin = bit;
  CUDAKIT_HOST_DEVICE static unsigned log2_in_eighths(unsigned value) {
    const unsigned whole = highest_bit(value);
    return 8 * whole + ((8 * value >> whole) & 7);
  }

  CUDAKIT_HOST_DEVICE static std::uint8_t cost_of(unsigned count, unsigned total) {
    const unsigned cost = log2_in_eighths(total + 1) - log2_in_eighths(count + 1);
    return static_cast<std::uint8_t>(lesser(greater(cost, bit), 12 * bit));
  }

  /// With its extra bits.
  CUDAKIT_HOST_DEVICE void set(unsigned symbol, unsigned code_cost) {
    costs_[symbol] = static_cast<std::uint8_t>(code_cost + bit * extra_bits_of(symbol));
  }

  std::uint8_t costs_[literal_symbols + distance_symbols];
};

}  // namespace cudakit::deflate
