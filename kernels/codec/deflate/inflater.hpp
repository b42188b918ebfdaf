// Inflates one zlib stream with a whole team: blocks in turn, and each block in parallel.
#pragma once

#include <algorithm>

#include "codec/deflate/adler32.hpp"
#include "codec/deflate/match_copier.hpp"
#include "codec/deflate/token_sync.hpp"

namespace cudakit::deflate {

class Inflater {
 public:
  static constexpr unsigned threads = 512;

  /// A decoded token, and where its output starts.
  struct alignas(8) Listed {
    unsigned at;
    unsigned cell;
  };

  /// The room that run() needs for its list: a token takes at least a bit, and gives a byte.
  static constexpr std::size_t most_listed(std::size_t input_size, std::size_t out_size) {
    return std::min(
        {8 * input_size, out_size, std::size_t{threads} * TokenSync<threads>::stretch_bits});
  }

  /// True only if the stream is sound, its Adler-32 right, and it fills `out` exactly. False does
  /// not prove damage: a stream that would be slow here is declined too. `out` starts at a multiple
  /// of 8, and ByteStream::padding bytes after it may be overwritten.
  template <class Team>
  CUDAKIT_HOST_DEVICE bool run(const Team& team, ByteStream input, std::uint8_t* out,
                               unsigned out_size, Listed* list) {
    if (!has_zlib_header(input)) return false;
    copier_.reset(team);
    Cursor cursor{input, 16, out, out_size};
    for (;; cursor.effort += header_effort) {
      block_.read_header(team, input, cursor.position);
      cursor.position = block_.body();
      const BlockType type = block_.type();
      if (type == BlockType::invalid || cursor.is_too_slow()) return false;
      const bool sound =
          type == BlockType::stored ? copy_stored(team, cursor) : decode_tokens(team, cursor, list);
      if (!sound || cursor.position > 8 * (input.size - adler_bytes)) return false;
      if (block_.is_last()) break;
    }
    team.alone([&] { has_surplus_ = (cursor.position + 7) / 8 + adler_bytes < input.size; });
    std::uint32_t expected = 0;
    for (unsigned k = 0; k < adler_bytes; ++k)
      expected = expected << 8 | input.byte((cursor.position + 7) / 8 + k);
    const ByteStream output{reinterpret_cast<const std::uint32_t*>(out), out_size};
    return cursor.left() == 0 && adler32_of(team, output, 0, out_size) == expected;
  }

  /// After a run that succeeded: whether bytes follow the stream.
  [[nodiscard]] CUDAKIT_HOST_DEVICE bool has_surplus() const { return has_surplus_; }

 private:
  using Copier = MatchCopier<threads>;
  static constexpr unsigned header_effort = 4;

  struct Cursor {
    ByteStream input;
    unsigned position;
    std::uint8_t* out;
    unsigned out_size;
    unsigned written = 0;
    unsigned effort = 0;  ///< In passes of the TokenSync, which take a few microseconds each.

    [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned left() const { return out_size - written; }

    /// A stream can be all headers, or in a code that never falls into step. Ordinary ones take a
    /// tenth of this.
    [[nodiscard]] CUDAKIT_HOST_DEVICE bool is_too_slow() const {
      return effort > 32768 + input.size / 256;
    }
  };

  CUDAKIT_HOST_DEVICE static bool has_zlib_header(ByteStream input) {
    if (input.size < 2 + adler_bytes) return false;
    const unsigned method = input.byte(0);
    const unsigned flags = input.byte(1);
    const bool needs_dictionary = (flags & 0x20) != 0;
    return method % 16 == 8 && method / 16 <= 7 && (method * 256 + flags) % 31 == 0 &&
           !needs_dictionary;
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE bool copy_stored(const Team& team, Cursor& cursor) const {
    const unsigned first = cursor.position / 8;
    const unsigned count = block_.stored_length();
    if (count > cursor.left() || first + count > cursor.input.size) return false;
    team.range(count,
               [&](unsigned i) { cursor.out[cursor.written + i] = cursor.input.byte(first + i); });
    cursor.position += 8 * count;
    cursor.written += count;
    return true;
  }

  /// Tokens are listed first, and copied from the list. One thread's stretch can fill several
  /// tiles, and the others would wait while it decoded into each.
  template <class Team>
  CUDAKIT_HOST_DEVICE bool decode_tokens(const Team& team, Cursor& cursor, Listed* list) {
    typename Team::template Private<Stretch> stretches;
    typename Team::template Private<unsigned> offsets;
    typename Team::template Private<unsigned> indices;
    for (Stretch last{}; last.stopper != Token::end; cursor.position = last.end) {
      last = sync_.run(team, block_, cursor.input, cursor.position, stretches, cursor.effort);
      team.each([&](unsigned thread) {
        offsets[thread] = stretches[thread].bytes;
        indices[thread] = stretches[thread].tokens;
      });
      const unsigned bytes = team.scan(offsets);
      const unsigned tokens = team.scan(indices);
      if (last.stopper == Token::invalid || bytes > cursor.left() || cursor.is_too_slow())
        return false;
      const bool reaches_too_far = team.any([&](unsigned thread) {
        return !list_tokens(cursor.input, stretches[thread], cursor.written + offsets[thread],
                            list + indices[thread]);
      });
      if (reaches_too_far) return false;
      copy_listed(team, cursor, list, tokens, cursor.written + bytes);
      cursor.written += bytes;
    }
    return true;
  }

  /// False if a match starts before the output does.
  CUDAKIT_HOST_DEVICE bool list_tokens(ByteStream input, const Stretch& stretch, unsigned at,
                                       Listed* list) const {
    bool sound = true;  // No early return, which can keep a warp's lanes apart.
    for (unsigned k = 0, position = stretch.start; k < stretch.tokens; ++k) {
      const Token token = block_.decode(input.peek(position));
      sound &= token.kind == Token::literal || token.value <= at;
      list[k] = {at, Copier::cell_of(token)};
      position += token.bits;
      at += token.length;
    }
    return sound;
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE void copy_listed(const Team& team, const Cursor& cursor, const Listed* list,
                                       unsigned tokens, unsigned end) {
    typename Team::template Private<unsigned> placed{};
    // Tiles start at a whole group, so the bytes that begin the first are written again.
    for (unsigned tile = cursor.written / Copier::group_size * Copier::group_size; tile < end;
         tile += Copier::tile_size) {
      team.each([&](unsigned thread) {
        if (tile + thread < cursor.written)
          copier_.place(thread, Copier::cell_of_byte(cursor.out[tile + thread]));
        for (unsigned k = 0; (k = thread + placed[thread] * threads) < tokens; ++placed[thread]) {
          const Listed token = list[k];
          const unsigned cell_before = k > 0 ? list[k - 1].cell : 0;
          if (token.at >= tile + Copier::tile_size) break;
          if (token.cell != cell_before) copier_.place(token.at - tile, token.cell);
        }
      });
      copier_.flush(team, cursor.out + tile, lesser(Copier::tile_size, end - tile));
    }
  }

  BlockDecoder block_;
  TokenSync<threads> sync_;
  Copier copier_;
  bool has_surplus_;
};

}  // namespace cudakit::deflate
