// Reads one deflate block: its header, then its tokens. The input is a `Input`, anything whose
// peek(position) gives at least 48 bits from that bit position on, and is safe past the end.
#pragma once

#include <cstdint>

#include "codec/deflate/format.hpp"
#include "codec/huffman/decode_table.hpp"

namespace cudakit::deflate {

struct Token {
  enum Kind : std::uint8_t { literal, match, end, invalid };
  Kind kind;
  unsigned bits;    ///< That it takes up: 1 to 48.
  unsigned length;  ///< Of its output.
  unsigned value;   ///< The byte, or the distance.
};

class BlockDecoder {
 public:
  /// Afterwards the accessors describe the block that starts at bit `position`.
  template <class Team, class Input>
  CUDAKIT_HOST_DEVICE void read_header(const Team& team, const Input& input, unsigned position) {
    team.alone([&] { read_start(input, position); });
    if (declared_ == BlockType::stored || declared_ == BlockType::invalid) return;
    if (declared_ == BlockType::fixed) {
      team.range(fixed_literals + fixed_distances,
                 [&](unsigned symbol) { lengths_[symbol] = fixed_length(symbol); });
    } else {
      header_code_.build(team, lengths_, header_symbols);
      team.alone([&] { sound_ = header_code_.is_complete() && read_lengths(input); });
      if (!sound_) return;
    }
    literals_.build(team, lengths_, literal_count_);
    distances_.build(team, lengths_ + literal_count_, distance_count_);
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE BlockType type() const {
    if (!sound_ || declared_ == BlockType::invalid) return BlockType::invalid;
    const bool legal =
        declared_ == BlockType::stored || (literals_.is_legal() && distances_.is_legal());
    return legal ? declared_ : BlockType::invalid;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE bool is_last() const { return last_; }
  /// The bit position of the first token, or of the stored bytes.
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned body() const { return body_; }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned stored_length() const { return stored_length_; }

  /// The token at the start of `bits`.
  [[nodiscard]] CUDAKIT_HOST_DEVICE Token decode(std::uint64_t bits) const {
    const auto first = literals_.decode(bits);
    if (first.symbol < end_of_block) return {Token::literal, first.length, 1, first.symbol};
    if (first.symbol == end_of_block) return {Token::end, first.length, 0, 0};
    if (first.symbol >= literal_symbols) return {Token::invalid, first.length, 0, 0};

    const Range length = length_range(first.symbol);
    unsigned used = first.length + length.extra_bits;
    const auto second = distances_.decode(bits >> used);
    if (second.symbol >= distance_symbols) return {Token::invalid, used, 0, 0};
    const Range distance = distance_range(second.symbol);
    used += second.length;
    return {Token::match, used + distance.extra_bits,
            length.base + low_bits(bits >> first.length, length.extra_bits),
            distance.base + low_bits(bits >> used, distance.extra_bits)};
  }

 private:
  // The fixed codes include symbols that may not be used.
  static constexpr unsigned fixed_literals = 288;
  static constexpr unsigned fixed_distances = 32;

  CUDAKIT_HOST_DEVICE static std::uint8_t fixed_length(unsigned symbol) {
    if (symbol >= fixed_literals) return 5;
    if (symbol < 144 || symbol >= 280) return 8;
    return symbol < 256 ? 9 : 7;
  }

  template <class Input>
  CUDAKIT_HOST_DEVICE unsigned take(const Input& input, unsigned count) {
    const unsigned value = low_bits(input.peek(body_), count);
    body_ += count;
    return value;
  }

  template <class Input>
  CUDAKIT_HOST_DEVICE void read_start(const Input& input, unsigned position) {
    body_ = position;
    sound_ = true;
    last_ = take(input, 1) != 0;
    declared_ = static_cast<BlockType>(take(input, 2));
    literal_count_ = fixed_literals;
    distance_count_ = fixed_distances;
    if (declared_ == BlockType::stored) {
      body_ = (body_ + 7) / 8 * 8;
      stored_length_ = take(input, 16);
      sound_ = (stored_length_ ^ take(input, 16)) == 0xffff;
    } else if (declared_ == BlockType::dynamic) {
      literal_count_ = first_length_symbol + take(input, 5);
      distance_count_ = 1 + take(input, 5);
      const unsigned sent = 4 + take(input, 4);
      for (unsigned i = 0; i < header_symbols; ++i) {
        lengths_[header_symbol_at(i)] = static_cast<std::uint8_t>(i < sent ? take(input, 3) : 0);
      }
    }
  }

  template <class Input>
  CUDAKIT_HOST_DEVICE bool read_lengths(const Input& input) {
    if (literal_count_ > literal_symbols || distance_count_ > distance_symbols) return false;
    const unsigned total = literal_count_ + distance_count_;
    unsigned position = body_;
    for (unsigned done = 0; done < total;) {
      const std::uint64_t bits = input.peek(position);
      const auto [symbol, length] = header_code_.decode(bits);
      position += length;
      if (symbol <= longest_code) {
        lengths_[done++] = static_cast<std::uint8_t>(symbol);
        continue;
      }
      const Range range = repeat_range(symbol);
      const unsigned end = done + range.base + low_bits(bits >> length, range.extra_bits);
      position += range.extra_bits;
      if (end > total || (symbol == 16 && done == 0)) return false;
      const std::uint8_t repeated = symbol == 16 ? lengths_[done - 1] : 0;
      while (done < end) lengths_[done++] = repeated;
    }
    body_ = position;
    return lengths_[end_of_block] != 0;
  }

  huffman::DecodeTable<fixed_literals, longest_code, 11> literals_;
  huffman::DecodeTable<fixed_distances, longest_code, 9> distances_;
  huffman::DecodeTable<header_symbols, longest_code, longest_header_code> header_code_;
  std::uint8_t lengths_[fixed_literals + fixed_distances];
  unsigned literal_count_;
  unsigned distance_count_;
  unsigned body_;
  unsigned stored_length_;
  BlockType declared_;
  bool last_;
  bool sound_;
};

}  // namespace cudakit::deflate
