// Finds where tokens start, in parallel. A Huffman decoder that begins at a wrong bit soon falls
// into step with the right one. So each thread reads a short stretch from a guess, then again from
// wherever its neighbour really stopped, until nothing changes. The first thread's start is known,
// so what is accepted chains exactly from it: a bad guess costs time, and never changes the result.
#pragma once

#include "core/deflate/block_decoder.hpp"
#include "core/words.hpp"

namespace cudakit::deflate {

/// One thread's tokens.
struct Stretch {
  unsigned start;       ///< The first one's bit position.
  unsigned tokens;      ///< Up to any stopper.
  unsigned bytes;       ///< That they decode to.
  unsigned end;         ///< The bit position after them.
  Token::Kind stopper;  ///< `end` or `invalid` if one of those came; otherwise `literal`.
  bool is_stale;
};

template <unsigned Threads>
class TokenSync {
 public:
  /// Longer than any token, and than nearly every run-in.
  static constexpr unsigned stretch_bits = 256;

  /// Covers up to Threads stretches from `position`, where a token starts. Returns the last one
  /// that belongs to the block; the threads after that get no tokens. Counts its passes.
  template <class Team, class Stretches>
  CUDAKIT_HOST_DEVICE Stretch run(const Team& team, const BlockDecoder& block, Words input,
                                  unsigned position, Stretches& stretches, unsigned& passes) {
    team.each([&](unsigned thread) {
      stretches[thread] = {position + thread * stretch_bits, 0, 0, 0, Token::literal, true};
    });
    unsigned first_event = 0;  // Twice a stale thread's number, or that of a stopped one plus 1.
    do {
      ++passes;
      team.each([&](unsigned thread) {
        if (!stretches[thread].is_stale) return;
        exits_[thread] =
            read(block, input, position + (thread + 1) * stretch_bits, stretches[thread]);
      });
      first_event = team.min([&](unsigned thread) {
        Stretch& own = stretches[thread];
        own.is_stale = thread > 0 && exits_[thread - 1] != own.start;
        if (own.is_stale) own.start = exits_[thread - 1];
        if (own.is_stale) return 2 * thread;
        return own.stopper != Token::literal ? 2 * thread + 1 : 2 * Threads - 1;
      });
    } while (first_event % 2 == 0);

    team.each([&](unsigned thread) {
      if (thread == first_event / 2) last_ = stretches[thread];
      if (thread > first_event / 2) stretches[thread].tokens = stretches[thread].bytes = 0;
    });
    return last_;
  }

 private:
  /// Returns where the next stretch's first token starts. It reads on after a stopper, which may be
  /// only the result of a wrong guess.
  CUDAKIT_HOST_DEVICE static unsigned read(const BlockDecoder& block, Words input, unsigned limit,
                                           Stretch& stretch) {
    const unsigned input_end = 8 * input.size;
    unsigned position = stretch.start;
    stretch = {position, 0, 0, position, Token::literal, false};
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

  unsigned exits_[Threads];
  Stretch last_;
};

}  // namespace cudakit::deflate
