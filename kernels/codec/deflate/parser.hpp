// Chooses a piece's tokens. Which matches are taken depends on where the one before ended, so it
// is a path through the slice's bytes; the team finds it by making each jump four times as long in
// each round.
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
      marks_[0][k] = marks_[1][k] = 0;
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
      next_token = slice + take_path(team, next_token - slice, ++slices, matches, take);
      if (slices % slices_between_lessons == 0) costs_.learn(team, counts);
    }
  }

 private:
  static constexpr unsigned threads = deflate_threads;
  static constexpr unsigned slices_between_lessons = 16;

  /// Calls visit(thread) for each token on the path from `entry`, and returns where that leaves the
  /// slice. `tag` differs from slice to slice, which spares clearing the marks.
  template <class Team, class Matches, class Visit>
  CUDAKIT_HOST_DEVICE unsigned take_path(const Team& team, unsigned entry, unsigned tag,
                                         Matches& matches, Visit visit) {
    typename Team::template Private<unsigned> jumps;
    typename Team::template Private<bool> on_path;
    team.each([&](unsigned thread) {
      jumps_[1][thread] = static_cast<std::uint16_t>(matches[thread].saving);
    });
    team.each([&](unsigned thread) {
      // A literal is better if the next byte starts a match that saves more.
      if (thread + 1 < threads &&
          jumps_[1][thread + 1] > matches[thread].saving + int{MatchCosts::bit})
        matches[thread].length = 1;
      jumps[thread] = thread + matches[thread].length;
      jumps_[0][thread] = static_cast<std::uint16_t>(jumps[thread]);
      on_path[thread] = thread == entry;
    });
    unsigned side = 0;  // Each round reads one side of the arrays, and writes the other.
    for (; jumps_[side][entry] < threads; side ^= 1) {
      team.each([&](unsigned thread) {
        on_path[thread] = on_path[thread] || marks_[side][thread] == tag;
        for (unsigned hop = 1; hop < 4 && jumps[thread] < threads; ++hop) {
          if (on_path[thread]) marks_[side ^ 1][jumps[thread]] = static_cast<std::uint8_t>(tag);
          jumps[thread] = jumps_[side][jumps[thread]];
        }
        jumps_[side ^ 1][thread] = static_cast<std::uint16_t>(jumps[thread]);
      });
    }
    const unsigned exit = jumps_[side][entry];
    team.each([&](unsigned thread) {
      if (on_path[thread] || marks_[side][thread] == tag) visit(thread);
    });
    return exit;
  }

  CUDAKIT_HOST_DEVICE static void record(Match match, const Piece& piece, unsigned position,
                                         Cells& cells, SymbolCounts& counts) {
    const unsigned index = position - piece.first;
    if (match.length == 1) {
      cells.set(index, piece.data.byte(position));
      atomic_add(counts.literals[piece.data.byte(position)], 1);
      return;
    }
    cells.set(index, Cells::length_base + match.length);
    cells.set(index + 1, Cells::distance_base + match.distance);
    atomic_add(counts.literals[length_symbol(match.length)], 1);
    atomic_add(counts.distances[distance_symbol(match.distance)], 1);
  }

  MatchFinder finder_;
  MatchCosts costs_;
  std::uint16_t jumps_[2][threads];
  std::uint8_t marks_[2][threads];
};

}  // namespace cudakit::deflate
