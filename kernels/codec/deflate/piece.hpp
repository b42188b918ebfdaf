// A stream is compressed in pieces, each by one team, each one deflate block.
#pragma once

#include "block/byte_stream.hpp"
#include "codec/deflate/format.hpp"

namespace cudakit::deflate {

constexpr unsigned deflate_threads = 512;
/// The most whole slices of threads that one stored block can hold.
constexpr unsigned piece_size = 127 * deflate_threads;
/// The most by which a piece can grow, rounded up to keep the next one aligned.
constexpr unsigned piece_slack = 16;

struct Piece {
  ByteStream data;  ///< The whole stream; matches reach back into the piece before.
  unsigned first;
  unsigned end;
  unsigned pixel_bytes;
  unsigned row_bytes;  ///< With the filter's byte.
  bool is_last;
};

/// A piece's tokens, one cell for each of its bytes. A cell is a kind, which a table turns into a
/// code, and up to seven extra bits; so all are written alike. A match takes three: its length, its
/// distance, and the rest of that one's extra bits. Its other cells are `nothing`.
struct alignas(16) Cells {
  // The kinds: the literals' and lengths' symbols, the distances', then 0 to 6 bits with no code.
  static constexpr unsigned first_distance = literal_symbols;
  static constexpr unsigned nothing = first_distance + distance_symbols;
  static constexpr unsigned kinds = nothing + 7;
  static constexpr unsigned kind_bits = 9;
  static constexpr unsigned extra_bits = 16 - kind_bits;
  static constexpr unsigned group_size = 8;

  struct alignas(16) Group {
    std::uint16_t cells[group_size];

    [[nodiscard]] CUDAKIT_HOST_DEVICE bool is_empty() const {
      unsigned differences = 0;
      for (const std::uint16_t cell : cells) differences |= cell ^ nothing;
      return differences == 0;
    }
  };
  Group groups[piece_size / group_size];

  CUDAKIT_HOST_DEVICE void set(unsigned index, unsigned kind, unsigned extra = 0) {
    groups[index / group_size].cells[index % group_size] =
        static_cast<std::uint16_t>(extra << kind_bits | kind);
  }
};

struct CompressedPiece {
  unsigned size;
  std::uint32_t adler;  ///< Of the piece before compression.
};

struct SymbolCounts {
  unsigned literals[literal_symbols];
  unsigned distances[distance_symbols];
};

}  // namespace cudakit::deflate
