// Finds where symbols start, in parallel. A Huffman decoder that begins at a wrong bit soon falls
// into step with the right one. So each thread reads a stretch from a guess, then again from
// wherever its neighbour really stopped, until nothing changes. The first thread's start is known,
// so what is accepted chains exactly from it: a bad guess costs time, and never changes the result.
#pragma once

#include "core/host_device.hpp"

namespace cudakit::huffman {

/// One thread's part in it. A state is all that a decoder knows between two symbols.
struct Chain {
  unsigned start;  ///< The state in which its stretch is entered; at first a guess.
  bool ends = false;
  bool is_stale = true;
};

template <unsigned Threads>
class SelfSync {
 public:
  static constexpr unsigned gave_up = ~0U;

  /// read(thread, chain) decodes that thread's stretch, sets `chain.ends` if the coded data ends in
  /// it, and returns the state in which the next stretch is entered. Returns the last thread that
  /// counts, unless `passes` has reached `most_passes` first.
  template <class Team, class Chains, class Read>
  CUDAKIT_HOST_DEVICE unsigned run(const Team& team, Chains& chains, unsigned& passes,
                                   unsigned most_passes, Read read) {
    unsigned first_event = 0;  // Twice a stale thread's number, or that of the last one plus 1.
    for (; first_event % 2 == 0; ++passes) {
      if (passes >= most_passes) return gave_up;
      team.each([&](unsigned thread) {
        if (chains[thread].is_stale) exits_[thread] = read(thread, chains[thread]);
      });
      first_event = team.min([&](unsigned thread) {
        Chain& own = chains[thread];
        own.is_stale = thread > 0 && exits_[thread - 1] != own.start;
        if (own.is_stale) own.start = exits_[thread - 1];
        if (own.is_stale) return 2 * thread;
        return own.ends ? 2 * thread + 1 : 2 * Threads - 1;
      });
    }
    return first_event / 2;
  }

  /// For a run that goes on from an earlier one.
  CUDAKIT_HOST_DEVICE unsigned& exit_of(unsigned thread) { return exits_[thread]; }

 private:
  unsigned exits_[Threads];
};

}  // namespace cudakit::huffman
