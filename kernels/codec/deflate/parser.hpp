// Chooses a piece's tokens. Which matches are taken depends on where the one before ended, so it
// is a path through the slice's bytes. Every thread works out the step from its own byte to the end
// of the next match, and one then follows those steps, passing over the literals between.
#pragma once

#include "codec/deflate/match_finder.hpp"

namespace cudakit::deflate {

class Parser {
 public:
  /// Fills `cells` and `counts`, which on entry holds how often each byte occurs.
  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Piece& piece, Cells& cells,
                               SymbolCounts& counts) {
    costs_.start(team, counts.literals, piece.end - piece.first);
    finder_.start(team, piece);
    team.each([&](unsigned k) {
      if (k < literal_symbols) counts.literals[k] = k == end_of_block ? 1 : 0;
      if (k < distance_symbols) counts.distances[k] = 0;
    });
    team.range((piece.end - piece.first + Cells::group_size - 1) / Cells::group_size,
               [&](unsigned group) {
                 Cells::Group empty;
                 for (std::uint16_t& cell : empty.cells) cell = Cells::nothing;
                 cells.groups[group] = empty;
               });

    unsigned next_token = piece.first;
    for (unsigned slices = 0; next_token < piece.end;) {
      // A flat stretch needs no search: it is longest matches, end to end.
      if (const unsigned count = finder_.flat_stretch(team, piece, next_token) / longest_match;
          count > 0) {
        team.range(count, [&](unsigned k) {
          record({longest_match, piece.pixel_bytes}, piece, next_token + k * longest_match, cells,
                 counts);
        });
        next_token += count * longest_match;
        continue;
      }
      const unsigned slice = next_token / threads * threads;
      typename Team::template Private<Match> matches;
      finder_.find(team, piece, costs_, slice, next_token, matches);
      const auto take = [&](unsigned thread) {
        if (slice + thread < piece.end)
          record(matches[thread], piece, slice + thread, cells, counts);
      };
      next_token = slice + take_path(team, next_token - slice, matches, take);
      if (++slices % slices_between_lessons == 0) costs_.learn(team, counts);
    }
  }

 private:
  static constexpr unsigned threads = deflate_threads;
  static constexpr unsigned slices_between_lessons = 16;
  static constexpr std::uint16_t never = 0xffff;

  struct alignas(4) Offer {
    std::uint16_t length;
    std::uint16_t saving;
  };
  struct alignas(4) Step {
    std::uint16_t match;
    std::uint16_t end;
  };

  /// Calls visit(thread) for each token on the path from `entry`, and returns where that leaves the
  /// slice.
  template <class Team, class Matches, class Visit>
  CUDAKIT_HOST_DEVICE unsigned take_path(const Team& team, unsigned entry, Matches& matches,
                                         Visit visit) {
    team.each([&](unsigned thread) {
      offers_[thread] = {static_cast<std::uint16_t>(matches[thread].length),
                         static_cast<std::uint16_t>(matches[thread].saving)};
    });
    team.vote(has_match_, [&](unsigned thread) {
      // A literal is better if the next byte starts a match that saves more.
      if (thread + 1 < threads &&
          offers_[thread + 1].saving > matches[thread].saving + int{MatchCosts::bit})
        matches[thread].length = 1;
      return matches[thread].length > 1;
    });
    typename Team::template Private<unsigned> next_matches;
    team.each([&](unsigned thread) {
      const unsigned next = next_matches[thread] = next_match(thread);
      steps_[thread] = {
          static_cast<std::uint16_t>(next),
          static_cast<std::uint16_t>(next < threads ? next + offers_[next].length : next)};
      reached_from_[thread + 1] = never;
      if (thread == 0) reached_from_[0] = never;
    });
    team.each([&](unsigned thread) {
      if (thread != 0) return;
      unsigned at = entry;
      while (at < threads) {
        const Step step = steps_[at];
        reached_from_[step.match] = static_cast<std::uint16_t>(at);
        at = step.end;
      }
      exit_ = at;
    });
    const unsigned exit = exit_;
    team.each([&](unsigned thread) {
      if (thread >= reached_from_[next_matches[thread]]) visit(thread);
    });
    return exit;
  }

  /// The first byte from this one on that starts a match; else the slice's end.
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned next_match(unsigned from) const {
    if (const unsigned rest = has_match_[from / 32] >> from % 32; rest != 0)
      return from + lowest_of_32(rest);
    for (unsigned word = from / 32 + 1; word < threads / 32; ++word) {
      if (has_match_[word] != 0) return 32 * word + lowest_of_32(has_match_[word]);
    }
    return threads;
  }

  CUDAKIT_HOST_DEVICE static void record(Match match, const Piece& piece, unsigned position,
                                         Cells& cells, SymbolCounts& counts) {
    const unsigned index = position - piece.first;
    if (match.length == 1) {
      cells.set(index, piece.data.byte(position));
      atomic_add(counts.literals[piece.data.byte(position)], 1);
      return;
    }
    const unsigned length = length_symbol(match.length);
    const unsigned distance = distance_symbol(match.distance);
    const Range range = distance_range(distance);
    const unsigned extra = match.distance - range.base;
    cells.set(index, length, match.length - length_range(length).base);
    cells.set(index + 1, Cells::first_distance + distance, extra);
    cells.set(index + 2,
              Cells::nothing + greater(range.extra_bits, Cells::extra_bits) - Cells::extra_bits,
              extra >> Cells::extra_bits);
    atomic_add(counts.literals[length], 1);
    atomic_add(counts.distances[distance], 1);
  }

  MatchFinder finder_;
  MatchCosts costs_;
  Offer offers_[threads];
  unsigned has_match_[threads / 32];
  Step steps_[threads];
  std::uint16_t reached_from_[threads + 1];  ///< Of each match on the path, and of the slice's end.
  unsigned exit_;
};

}  // namespace cudakit::deflate
