// Turns tokens into bytes, a tile at a time. A match may copy bytes that are themselves copies, so
// each byte starts as a pointer to its source, and pointers are followed by doubling: a chain of
// any depth is resolved in its logarithm of rounds.
#pragma once

#include "core/adler32.hpp"
#include "core/deflate/block_decoder.hpp"

namespace cudakit::deflate {

template <unsigned Threads>
class MatchCopier {
  static constexpr unsigned group_size = 8;
  static constexpr unsigned span_size = 64;
  static constexpr unsigned strip_size = Threads * group_size;

 public:
  static constexpr unsigned tile_size = 4 * strip_size;

  template <class Team>
  CUDAKIT_HOST_DEVICE void reset(const Team& team) {
    team.range(tile_size / group_size, [&](unsigned group) { groups_[group] = {}; });
    team.range(tile_size / span_size, [&](unsigned span) { spans_[span] = 0; });
  }

  /// The token fills [first, end) of the tile. Only its first cell in each group is written, or
  /// one for a whole span, so that a long match does not hold its thread up.
  CUDAKIT_HOST_DEVICE void place(Token token, unsigned first, unsigned end) {
    const unsigned cell = token.value + (token.kind == Token::literal ? 1 : byte_values);
    for (unsigned at = first; at < end;) {
      if (at % span_size == 0 && at + span_size <= end) {
        spans_[at / span_size] = static_cast<std::uint16_t>(cell);
        at += span_size;
      } else {
        groups_[at / group_size].cells[at % group_size] = static_cast<std::uint16_t>(cell);
        at = (at | (group_size - 1)) + 1;
      }
    }
  }

  /// Writes the tile's first `count` bytes at `out`, which has `left` bytes to its end.
  template <class Team, class Sums>
  CUDAKIT_HOST_DEVICE void flush(const Team& team, std::uint8_t* out, unsigned count, unsigned left,
                                 Sums& sums) {
    for (unsigned done = 0; done < count; done += strip_size) {
      Group* strip = groups_ + done / group_size;
      typename Team::template Private<Group> own;
      bool unresolved = team.any([&](unsigned thread) {
        own[thread] = to_pointers(strip[thread], spans_[(done + thread * group_size) / span_size],
                                  thread * group_size, out + done, count - done);
        strip[thread] = own[thread];
        return own[thread].has_pointer();
      });
      while (unresolved) {
        unresolved = team.any([&](unsigned thread) { return follow(own[thread], strip); });
        if (unresolved) team.each([&](unsigned thread) { strip[thread] = own[thread]; });
      }
      team.each([&](unsigned thread) {
        strip[thread] = {};
        CUDAKIT_UNROLL
        for (unsigned k = 0; k < group_size; ++k) {
          const unsigned at = done + thread * group_size + k;
          if (at >= count) break;
          out[at] = static_cast<std::uint8_t>(own[thread].cells[k]);
          sums[thread].add(own[thread].cells[k], left - at);
        }
      });
    }
  }

 private:
  static constexpr unsigned byte_values = 256;

  /// As placed, a cell is 0 (like the one before), a byte plus 1, or a distance plus 256. After
  /// to_pointers() it is a byte, or a position in the strip plus 256.
  struct alignas(16) Group {
    std::uint16_t cells[group_size];

    [[nodiscard]] CUDAKIT_HOST_DEVICE bool has_pointer() const {
      unsigned all = 0;
      for (const std::uint16_t cell : cells) all |= cell;
      return all >= byte_values;
    }
  };

  /// `cell` stands in for a first cell that is empty. A source before the strip is in the output.
  CUDAKIT_HOST_DEVICE static Group to_pointers(Group placed, unsigned cell, unsigned first,
                                               const std::uint8_t* out, unsigned count) {
    Group group{};
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < group_size; ++k) {
      if (first + k >= count) break;
      if (placed.cells[k] != 0) cell = placed.cells[k];
      unsigned value = cell - 1;
      if (cell > byte_values) {
        const auto source = static_cast<int>(first + k + byte_values - cell);
        value = source < 0 ? out[source] : byte_values + static_cast<unsigned>(source);
      }
      group.cells[k] = static_cast<std::uint16_t>(value);
    }
    return group;
  }

  CUDAKIT_HOST_DEVICE static bool follow(Group& group, const Group* strip) {
    if (!group.has_pointer()) return false;
    const auto* cells = reinterpret_cast<const std::uint16_t*>(strip);
    CUDAKIT_UNROLL
    for (std::uint16_t& cell : group.cells) {
      if (cell >= byte_values) cell = cells[cell - byte_values];
    }
    return group.has_pointer();
  }

  Group groups_[tile_size / group_size];
  std::uint16_t spans_[tile_size / span_size];
};

}  // namespace cudakit::deflate
