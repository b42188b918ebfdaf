// Compresses one piece with a whole team. Every piece ends on a byte boundary, so that pieces can
// be laid end to end.
#pragma once

#include "codec/deflate/adler32.hpp"
#include "codec/deflate/block_codes.hpp"
#include "codec/deflate/parser.hpp"

namespace cudakit::deflate {

class Deflater {
 public:
  static constexpr unsigned threads = deflate_threads;

  /// `cells` is scratch. `out` has room for the piece's size plus piece_slack bytes.
  template <class Team>
  CUDAKIT_HOST_DEVICE CompressedPiece run(const Team& team, const Piece& piece, Cells& cells,
                                          unsigned* out) {
    const unsigned count = piece.end - piece.first;
    const std::uint32_t adler = adler32_of(team, piece.data, piece.first, piece.end);
    count_bytes(team, piece);
    parser_.run(team, piece, cells, counts_);
    codes_.build(team, counts_);

    // A prefix sum of each thread's share of the bits says where that share starts.
    typename Team::template Private<unsigned> offsets;
    team.each([&](unsigned thread) {
      offsets[thread] = 0;
      for_each_cell(cells, count, thread, [&](Bits bits) { offsets[thread] += bits.count; });
    });
    const unsigned tokens_end = codes_.header_bits() + team.scan(offsets);
    const unsigned block_end = tokens_end + codes_.end_bits().count;
    // An empty stored block reaches the boundary: three bits, padding, and four bytes of length.
    const unsigned size = piece.is_last ? (block_end + 7) / 8 : (block_end + 3 + 7) / 8 + 4;
    if (size >= count + stored_overhead) return {store(team, piece, out), adler};

    team.range((size + 3) / 4, [&](unsigned word) { out[word] = 0; });
    team.each([&](unsigned thread) {
      huffman::BitWriter writer(out, thread == 0 ? 0 : codes_.header_bits() + offsets[thread]);
      const auto put = [&](Bits bits) { writer.put(bits); };
      if (thread == 0) codes_.write_header(piece.is_last, put);
      for_each_cell(cells, count, thread, put);
      if (thread == threads - 1) put(codes_.end_bits());
      if (thread == threads - 1 && !piece.is_last) {
        put({0, 8 * (size - 4) - block_end});
        put({0xffff0000, 32});
      }
      writer.finish();
    });
    return {size, adler};
  }

 private:
  static constexpr unsigned stored_overhead = 5;

  template <class Team>
  CUDAKIT_HOST_DEVICE void count_bytes(const Team& team, const Piece& piece) {
    team.range(literal_symbols, [&](unsigned symbol) { counts_.literals[symbol] = 0; });
    team.range((piece.end - piece.first + 7) / 8, [&](unsigned group) {
      const unsigned position = piece.first + 8 * group;
      const std::uint64_t bytes = piece.data.eight_bytes(position);
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < 8; ++k) {
        if (position + k < piece.end) atomic_add(counts_.literals[bytes >> 8 * k & 0xff], 1);
      }
    });
  }

  template <class Put>
  CUDAKIT_HOST_DEVICE void for_each_cell(const Cells& cells, unsigned count, unsigned thread,
                                         Put put) const {
    const unsigned groups = (count + Cells::group_size - 1) / Cells::group_size;
    const unsigned share = (groups + threads - 1) / threads;
    for (unsigned index = thread * share; index < lesser((thread + 1) * share, groups); ++index) {
      const Cells::Group group = cells.groups[index];
      if (group.is_empty()) continue;
      CUDAKIT_UNROLL
      for (const std::uint16_t cell : group.cells) put(codes_.cell_bits(cell));
    }
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE static unsigned store(const Team& team, const Piece& piece, unsigned* out) {
    const unsigned count = piece.end - piece.first;
    const std::uint64_t header =
        (piece.is_last ? 1U : 0U) | count << 8 | std::uint64_t{count ^ 0xffff} << 24;
    team.range(stored_overhead + count, [&](unsigned i) {
      reinterpret_cast<std::uint8_t*>(out)[i] =
          i < stored_overhead ? static_cast<std::uint8_t>(header >> 8 * i)
                              : piece.data.byte(piece.first + i - stored_overhead);
    });
    return stored_overhead + count;
  }

  Parser parser_;
  BlockCodes codes_;
  SymbolCounts counts_;
};

}  // namespace cudakit::deflate
