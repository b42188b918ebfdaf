// Finds a match for every byte, a slice of consecutive bytes at a time, one to a thread.
//
// A CPU's deflater walks a chain of earlier places with the same hash, and skips the bytes that a
// match covers. Both steps wait on the one before. Here every byte looks at a few fixed candidates
// at once, and the parser decides later which matches are used.
//
// Two candidates suit images: the pixel before, and the row above. The others come from a hash
// table of six-byte strings. It is read once before a slice enters it and once after, so a byte can
// match an earlier slice or its own. Threads enter their places with atomic_max, so the table, and
// with it the output, does not depend on their timing.
#pragma once

#include "block/team.hpp"
#include "codec/deflate/match_costs.hpp"

namespace cudakit::deflate {

struct Match {
  unsigned length = 1;  ///< 1: none.
  unsigned distance = 0;
  int saving = 0;
};

class MatchFinder {
 public:
  /// Takes in the window before the piece.
  template <class Team>
  CUDAKIT_HOST_DEVICE void start(const Team& team, const Piece& piece) {
    team.range(table_size, [&](unsigned slot) { table_[slot] = 0; });
    team.range(lesser(piece.first, window) / 8,
               [&](unsigned back) { insert_eight(piece, piece.first - 8 * (back + 1)); });
    team.range(mask_words, [&](unsigned word) {
      differs_[word] = mark_differences(piece, piece.first + 32 * word);
    });
    team.range(summary_words, [&](unsigned word) { summary_[word] = summarise(32 * word); });
  }

  /// The best match for each byte of the slice, from `wanted_from` on. The candidates are the pixel
  /// before, the row above, and the same six bytes in this slice or an earlier one.
  template <class Team, class Matches>
  CUDAKIT_HOST_DEVICE void find(const Team& team, const Piece& piece, const MatchCosts& costs,
                                unsigned slice, unsigned wanted_from, Matches& matches) {
    typename Team::template Private<std::uint64_t> heads;
    typename Team::template Private<unsigned> earlier;
    team.each([&](unsigned thread) {
      heads[thread] = piece.data.eight_bytes(lesser(slice + thread, piece.end));
      earlier[thread] = table_[slot_of(heads[thread])];
    });
    team.each([&](unsigned thread) { insert(piece, slice + thread, heads[thread]); });
    team.each([&](unsigned thread) {
      const unsigned position = slice + thread;
      matches[thread] = {};
      if (position < wanted_from || position + shortest_match > piece.end) return;
      const unsigned most = lesser(longest_match, piece.end - position);
      Search search{piece.data,
                    position,
                    most,
                    heads[thread],
                    {run_length(position - piece.first, most), piece.pixel_bytes}};
      if (search.best.length < long_run && position + hashed_bytes <= piece.end) {
        search.try_distances({position - position_of(table_[slot_of(search.head)]), piece.row_bytes,
                              position - position_of(earlier[thread])});
      }
      if (search.best.length < shortest_match) return;
      search.best.saving = costs.saving(search.head, search.best.length, search.best.distance);
      if (search.best.saving > 0) matches[thread] = search.best;
    });
  }

  /// How many bytes from `position` on repeat the pixel before, if that is a slice or more; else 0.
  template <class Team>
  CUDAKIT_HOST_DEVICE unsigned flat_stretch(const Team& team, const Piece& piece,
                                            unsigned position) const {
    const unsigned offset = position - piece.first;
    const unsigned left = piece.end - position;
    // Most slices end at the first of these tests.
    if (differs_[offset / 32 + 1] != 0 || left < deflate_threads ||
        run_length(offset, deflate_threads) < deflate_threads)
      return 0;
    return team.min([&](unsigned thread) {
      const unsigned start = lesser(32 * thread, left);
      const unsigned length = run_length(offset + start, lesser(32, left - start));
      return length < 32 || thread + 1 == Team::size ? start + length : left;
    });
  }

 private:
  static constexpr unsigned table_bits = 12;
  static constexpr unsigned table_size = 1U << table_bits;
  static constexpr unsigned hashed_bytes = 6;
  static constexpr unsigned mask_words = piece_size / 32 + 1;
  static constexpr unsigned summary_words = mask_words / 32 + 2;

  /// A run this long is taken without a search.
  static constexpr unsigned long_run = 16;

  struct Search {
    static constexpr unsigned candidates = 3;
    ByteStream data;
    unsigned position;
    unsigned most;
    std::uint64_t head;
    Match best;

    CUDAKIT_HOST_DEVICE void try_distances(const unsigned (&distances)[candidates]) {
      std::uint64_t differences[candidates];  // All loaded first, so that their waits overlap.
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < candidates; ++k) {
        const bool in_reach = distances[k] - 1 < lesser(position, window);
        differences[k] = in_reach ? head ^ data.eight_bytes(position - distances[k]) : 1;
      }
      // A far match must be the longer by enough to pay for its distance.
      unsigned to_beat = best.length + 2;
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < candidates; ++k) {
        const unsigned length = lesser(differences[k] != 0 ? leading_zero_bytes(differences[k])
                                                           : extend(distances[k], to_beat),
                                       most);
        if (length <= to_beat) continue;
        best = {length, distances[k]};
        to_beat = length;
      }
    }

    /// For a candidate whose first eight bytes match. 0 if it cannot be longer than `to_beat`.
    [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned extend(unsigned distance, unsigned to_beat) const {
      if (to_beat >= most ||
          data.byte(position + to_beat) != data.byte(position + to_beat - distance))
        return 0;
      for (unsigned length = 8; length < most; length += 8) {
        const std::uint64_t differences =
            data.eight_bytes(position + length) ^ data.eight_bytes(position + length - distance);
        if (differences != 0) return length + leading_zero_bytes(differences);
      }
      return most;
    }
  };

  CUDAKIT_HOST_DEVICE static unsigned slot_of(std::uint64_t head) {
    return static_cast<unsigned>((head << (64 - 8 * hashed_bytes)) * 0x9e3779b97f4a7c15 >>
                                 (64 - table_bits));
  }

  /// Reverses the order within a slice, and undoes that. The greatest key is then the first byte of
  /// the latest slice, whichever thread comes first, and later bytes of that slice can match it.
  CUDAKIT_HOST_DEVICE static unsigned position_of(unsigned key) {
    return key ^ (deflate_threads - 1);
  }

  CUDAKIT_HOST_DEVICE void insert(const Piece& piece, unsigned position, std::uint64_t head) {
    if (position + hashed_bytes > piece.end) return;
    atomic_max(table_[slot_of(head)], position_of(position));
  }

  /// Bytes that only repeat the pixel before, in the same slice, would lose to it. In a flat image
  /// they would also all queue for one slot.
  CUDAKIT_HOST_DEVICE void insert_eight(const Piece& piece, unsigned first) {
    const std::uint64_t low = piece.data.eight_bytes(first);
    const std::uint64_t high = piece.data.eight_bytes(first + 8);
    if (first % deflate_threads != 0 && low == piece.data.eight_bytes(first - piece.pixel_bytes) &&
        high == piece.data.eight_bytes(first + 8 - piece.pixel_bytes))
      return;
    insert(piece, first, low);
    CUDAKIT_UNROLL
    for (unsigned k = 1; k < 8; ++k) insert(piece, first + k, low >> 8 * k | high << (64 - 8 * k));
  }

  /// A bit for each of 32 bytes that is unlike the same byte of the pixel before. In a flat image
  /// every thread would otherwise compare the same 258 bytes.
  CUDAKIT_HOST_DEVICE static unsigned mark_differences(const Piece& piece, unsigned first) {
    unsigned mask = 0;
    for (unsigned k = 0; k < 32; k += 8) {
      const unsigned position = first + k;
      std::uint64_t bits = ~std::uint64_t{0};
      if (position >= piece.pixel_bytes && position < piece.end) {
        bits =
            piece.data.eight_bytes(position) ^ piece.data.eight_bytes(position - piece.pixel_bytes);
      }
      mask |= nonzero_bytes(bits) << k;
    }
    return mask;
  }

  /// A bit for each of 32 masks that is not zero.
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned summarise(unsigned first) const {
    unsigned summary = 0;
    for (unsigned step = 0; step < 32; ++step) {
      const unsigned k = (first / 32 + step) % 32;  // Each thread starts in another bank.
      if (first + k < mask_words && differs_[first + k] != 0) summary |= 1U << k;
    }
    return summary;
  }

  /// `most` is at most 1024.
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned run_length(unsigned offset, unsigned most) const {
    if (const unsigned mask = differs_[offset / 32] >> offset % 32; mask != 0)
      return lesser(lowest_of_32(mask), most);
    unsigned word = offset / 32 + 1;
    const std::uint64_t ahead =
        (std::uint64_t{summary_[word / 32 + 1]} << 32 | summary_[word / 32]) >> word % 32;
    if (ahead == 0) return most;
    word += lowest_bit(ahead);
    return lesser(32 * word + lowest_of_32(differs_[word]) - offset, most);
  }

  unsigned table_[table_size];
  unsigned differs_[mask_words];
  unsigned summary_[summary_words];
};

}  // namespace cudakit::deflate
