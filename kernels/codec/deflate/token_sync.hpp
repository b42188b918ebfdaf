// Finds a block's tokens in parallel. Between two of them, the state is just the bit position.
#pragma once

#include "block/byte_stream.hpp"
#include "codec/deflate/block_decoder.hpp"
#include "codec/huffman/self_sync.hpp"

namespace cudakit::deflate {

/// One thread's tokens.
struct Stretch {
  unsigned start;       ///< The first one's bit position.
  unsigned tokens;      ///< Up to any stopper.
  unsigned bytes;       ///< That they decode to.
  unsigned end;         ///< The bit position after them.
  Token::Kind stopper;  ///< `end` or `invalid` if one of those came; otherwise `literal`.
};

template <unsigned Threads>
class TokenSync {
 public:
  /// Longer than any token, and than nearly every run-in.
  static constexpr unsigned stretch_bits = 256;

  /// Covers up to Threads stretches from `position`, where a token starts. Returns the last one
  /// that belongs to the block; the threads after that get no tokens. Counts its passes.
  template <class Team, class Stretches>
  CUDAKIT_HOST_DEVICE Stretch run(const Team& team, const BlockDecoder& block, ByteStream input,
                                  unsigned position, Stretches& stretches, unsigned& passes) {
    typename Team::template Private<huffman::Chain> chains;
    team.each([&](unsigned thread) { chains[thread] = {position + thread * stretch_bits}; });
    const unsigned last =
        sync_.run(team, chains, passes, ~0U, [&](unsigned thread, huffman::Chain& chain) {
          stretches[thread].start = chain.start;
          const unsigned exit =
              read(block, input, position + (thread + 1) * stretch_bits, stretches[thread]);
          chain.ends = stretches[thread].stopper != Token::literal;
          return exit;
        });
    team.each([&](unsigned thread) {
      if (thread == last) last_ = stretches[thread];
      if (thread > last) stretches[thread].tokens = stretches[thread].bytes = 0;
    });
    return last_;
  }

 private:
  /// Returns where the next stretch's first token starts. It reads on after a stopper, which may be
  /// only the result of a wrong guess.
  CUDAKIT_HOST_DEVICE static unsigned read(const BlockDecoder& block, ByteStream input,
                                           unsigned limit, Stretch& stretch) {
    const unsigned input_end = 8 * input.size;
    unsigned position = stretch.start;
    stretch = {position, 0, 0, position, Token::literal};
    while (position < lesser(limit, input_end)) {
      const Token token = block.decode(input.peek(position));
      position += token.bits;
      if (stretch.stopper != Token::literal) continue;
      stretch.bytes += token.length;
      stretch.end = position;
      if (token.kind >= Token::end) {
        stretch.stopper = token.kind;
      } else {
        ++stretch.tokens;
      }
    }
    if (position >= input_end && stretch.stopper == Token::literal)
      stretch.stopper = Token::invalid;
    return position;
  }

  huffman::SelfSync<Threads> sync_;
  Stretch last_;
};

}  // namespace cudakit::deflate
