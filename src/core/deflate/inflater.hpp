// Inflates one zlib stream with a whole team: blocks in turn, and each block in parallel.
#pragma once

#include "core/adler32.hpp"
#include "core/deflate/match_copier.hpp"
#include "core/deflate/token_sync.hpp"

namespace cudakit::deflate {

class Inflater {
 public:
  static constexpr unsigned threads = 512;

  /// True only if the stream is sound, its Adler-32 right, and it fills `out` exactly. False does
  /// not prove damage: a stream that would be slow here is declined too.
  template <class Team>
  CUDAKIT_HOST_DEVICE bool run(const Team& team, Words input, std::uint8_t* out,
                               unsigned out_size) {
    if (!has_zlib_header(input)) return false;
    copier_.reset(team);
    typename Team::template Private<AdlerSums> sums{};
    Cursor cursor{input, 16, out, out_size, out_size};
    for (;; cursor.effort += header_effort) {
      block_.read_header(team, input, cursor.position);
      cursor.position = block_.body();
      const BlockType type = block_.type();
      if (type == BlockType::invalid || cursor.is_too_slow()) return false;
      const bool sound = type == BlockType::stored ? copy_stored(team, cursor, sums)
                                                   : decode_tokens(team, cursor, sums);
      if (!sound || cursor.position > 8 * (input.size - adler_bytes)) return false;
      if (block_.is_last()) break;
    }
    std::uint32_t expected = 0;
    for (unsigned k = 0; k < adler_bytes; ++k)
      expected = expected << 8 | input.byte((cursor.position + 7) / 8 + k);
    return cursor.left == 0 && adler32_of(team, sums, out_size) == expected;
  }

 private:
  static constexpr unsigned header_effort = 4;
  static constexpr unsigned tile_size = MatchCopier<threads>::tile_size;

  struct Cursor {
    Words input;
    unsigned position;
    std::uint8_t* out;
    unsigned left;
    unsigned out_size;
    unsigned effort = 0;  ///< In passes of the TokenSync, which take a few microseconds each.

    /// A stream can be all headers, or in a code that never falls into step. Ordinary ones take a
    /// tenth of this.
    [[nodiscard]] CUDAKIT_HOST_DEVICE bool is_too_slow() const {
      return effort > 32768 + input.size / 256;
    }
  };

  CUDAKIT_HOST_DEVICE static bool has_zlib_header(Words input) {
    if (input.size < 2 + adler_bytes) return false;
    const unsigned method = input.byte(0);
    const unsigned flags = input.byte(1);
    const bool needs_dictionary = (flags & 0x20) != 0;
    return method % 16 == 8 && method / 16 <= 7 && (method * 256 + flags) % 31 == 0 &&
           !needs_dictionary;
  }

  template <class Team, class Sums>
  CUDAKIT_HOST_DEVICE bool copy_stored(const Team& team, Cursor& cursor, Sums& sums) const {
    const unsigned first = cursor.position / 8;
    const unsigned count = block_.stored_length();
    if (count > cursor.left || first + count > cursor.input.size) return false;
    team.each([&](unsigned thread) {
      for (unsigned i = thread; i < count; i += threads) {
        cursor.out[i] = cursor.input.byte(first + i);
        sums[thread].add(cursor.input.byte(first + i), cursor.left - i);
      }
    });
    cursor.position += 8 * count;
    cursor.out += count;
    cursor.left -= count;
    return true;
  }

  template <class Team, class Sums>
  CUDAKIT_HOST_DEVICE bool decode_tokens(const Team& team, Cursor& cursor, Sums& sums) {
    typename Team::template Private<Stretch> stretches;
    typename Team::template Private<unsigned> offsets;
    for (Stretch last{}; last.stopper != Token::end; cursor.position = last.end) {
      last = sync_.run(team, block_, cursor.input, cursor.position, stretches, cursor.effort);
      team.each([&](unsigned thread) { offsets[thread] = stretches[thread].bytes; });
      const unsigned total = team.scan(offsets);
      if (last.stopper == Token::invalid || total > cursor.left || cursor.is_too_slow())
        return false;

      for (unsigned tile = 0; tile < total; tile += tile_size) {
        const bool reaches_too_far = team.any([&](unsigned thread) {
          return !place_tokens(cursor, tile, stretches[thread], offsets[thread]);
        });
        if (reaches_too_far) return false;
        copier_.flush(team, cursor.out + tile, lesser(tile_size, total - tile), cursor.left - tile,
                      sums);
      }
      cursor.out += total;
      cursor.left -= total;
    }
    return true;
  }

  /// Moves a stretch on to the end of the tile. A token that crosses it is read again for the next.
  CUDAKIT_HOST_DEVICE bool place_tokens(const Cursor& cursor, unsigned tile, Stretch& stretch,
                                        unsigned& offset) {
    while (stretch.bytes > 0 && offset < tile + tile_size) {
      const Token token = block_.decode(cursor.input.peek(stretch.start));
      if (token.kind == Token::match && token.value > cursor.out_size - cursor.left + offset)
        return false;
      const unsigned end = offset + token.length - tile;
      copier_.place(token, greater(offset, tile) - tile, lesser(end, tile_size));
      if (end > tile_size) break;
      stretch.start += token.bits;
      stretch.bytes -= token.length;
      offset += token.length;
    }
    return true;
  }

  BlockDecoder block_;
  TokenSync<threads> sync_;
  MatchCopier<threads> copier_;
};

}  // namespace cudakit::deflate
