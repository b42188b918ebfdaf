// A dynamic block's Huffman codes, and the header that sends them.
#pragma once

#include "codec/deflate/piece.hpp"
#include "codec/huffman/bit_writer.hpp"
#include "codec/huffman/code_builder.hpp"

namespace cudakit::deflate {

using huffman::Bits;

class BlockCodes {
 public:
  template <class Team>
  CUDAKIT_HOST_DEVICE void build(const Team& team, const SymbolCounts& counts) {
    literals_.build(team, counts.literals);
    distances_.build(team, counts.distances);
    team.range(Cells::kinds, [&](unsigned kind) { of_kind_[kind] = code_of(kind); });
    team.alone([&] { list_lengths(); });
    header_code_.build(team, header_counts_);
    team.alone([&] {
      header_bits_ = 0;
      write_header(false, [&](Bits bits) { header_bits_ += bits.count; });
    });
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned header_bits() const { return header_bits_; }

  template <class Put>
  CUDAKIT_HOST_DEVICE void write_header(bool is_last, Put put) const {
    unsigned sent = header_symbols;
    while (sent > 4 && header_code_.length(header_symbol_at(sent - 1)) == 0) --sent;
    put({is_last ? 1U : 0U, 1});
    put({static_cast<unsigned>(BlockType::dynamic), 2});
    put({literal_count_ - first_length_symbol, 5});
    put({distance_count_ - 1, 5});
    put({sent - 4, 4});
    for (unsigned i = 0; i < sent; ++i) put({header_code_.length(header_symbol_at(i)), 3});
    for (unsigned i = 0; i < item_count_; ++i) {
      const Item item = items_[i];
      put(bits_of(header_code_, item.symbol,
                  item.symbol > longest_code ? repeat_range(item.symbol) : Range{}, item.repeats));
    }
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE Bits end_bits() const {
    return bits_of(literals_, end_of_block, {}, 0);
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE Bits literal_bits(unsigned byte) const {
    return bits_of(literals_, byte, {}, 0);
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE Bits length_bits(unsigned length) const {
    const unsigned symbol = length_symbol(length);
    return bits_of(literals_, symbol, length_range(symbol), length);
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE Bits distance_bits(unsigned distance) const {
    const unsigned symbol = distance_symbol(distance);
    return bits_of(distances_, symbol, distance_range(symbol), distance);
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE Bits cell_bits(unsigned cell) const {
    const CellCode code = of_kind_[cell % (1U << Cells::kind_bits)];
    return {code.value | cell >> Cells::kind_bits << code.length, code.with_extra};
  }

 private:
  struct Item {
    std::uint8_t symbol;
    std::uint8_t repeats;  ///< 0 unless the symbol is a repeat.
  };

  struct alignas(4) CellCode {
    std::uint16_t value;
    std::uint8_t length;
    std::uint8_t with_extra;
  };

  [[nodiscard]] CUDAKIT_HOST_DEVICE CellCode code_of(unsigned kind) const {
    if (kind >= Cells::nothing) return {0, 0, static_cast<std::uint8_t>(kind - Cells::nothing)};
    const Bits code = kind < Cells::first_distance
                          ? bits_of(literals_, kind, {}, 0)
                          : bits_of(distances_, kind - Cells::first_distance, {}, 0);
    return {static_cast<std::uint16_t>(code.value), static_cast<std::uint8_t>(code.count),
            static_cast<std::uint8_t>(code.count + lesser(extra_bits_of(kind), Cells::extra_bits))};
  }

  template <class Code>
  CUDAKIT_HOST_DEVICE static Bits bits_of(const Code& code, unsigned symbol, Range range,
                                          unsigned value) {
    return {code.code(symbol) | (value - range.base) << code.length(symbol),
            code.length(symbol) + range.extra_bits};
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned length_at(unsigned index) const {
    return index < literal_count_ ? literals_.length(index)
                                  : distances_.length(index - literal_count_);
  }

  /// The lengths of both codes, with runs shortened.
  CUDAKIT_HOST_DEVICE void list_lengths() {
    for (literal_count_ = literal_symbols; literals_.length(literal_count_ - 1) == 0;)
      --literal_count_;
    for (distance_count_ = distance_symbols; distances_.length(distance_count_ - 1) == 0;)
      --distance_count_;
    for (unsigned& count : header_counts_) count = 0;
    const unsigned total = literal_count_ + distance_count_;
    unsigned items = 0;
    for (unsigned done = 0, previous = 0; done < total;) {
      const unsigned length = length_at(done);
      const unsigned longest_run = length == 0 ? 138 : length == previous ? 6 : 1;
      unsigned run = 1;
      while (run < longest_run && done + run < total && length_at(done + run) == length) ++run;
      unsigned symbol = length != 0 ? 16 : run <= 10 ? 17 : 18;
      if (run < 3) {
        symbol = length;
        run = 0;
      }
      items_[items++] = {static_cast<std::uint8_t>(symbol), static_cast<std::uint8_t>(run)};
      ++header_counts_[symbol];
      done += greater(run, 1);
      previous = length;
    }
    item_count_ = items;
  }

  huffman::CodeBuilder<literal_symbols, longest_code> literals_;
  huffman::CodeBuilder<distance_symbols, longest_code> distances_;
  huffman::CodeBuilder<header_symbols, longest_header_code> header_code_;
  CellCode of_kind_[Cells::kinds];
  Item items_[literal_symbols + distance_symbols];
  unsigned header_counts_[header_symbols];
  unsigned item_count_;
  unsigned literal_count_;
  unsigned distance_count_;
  unsigned header_bits_;
};

}  // namespace cudakit::deflate
