// Turns tokens into bytes, a tile at a time. A match may copy bytes that are themselves copies, so
// each byte starts as a pointer to its source, and pointers are followed by doubling: a chain of
// any depth is resolved in its logarithm of rounds.
#pragma once

#include "block/byte_stream.hpp"
#include "codec/deflate/block_decoder.hpp"

namespace cudakit::deflate {

template <unsigned Threads>
class MatchCopier {
 public:
  static constexpr unsigned group_size = 8;
  static constexpr unsigned strip_size = Threads * group_size;
  static constexpr unsigned tile_size = 4 * strip_size;

  template <class Team>
  CUDAKIT_HOST_DEVICE void reset(const Team& team) {
    team.range(tile_size / group_size, [&](unsigned group) { groups_[group] = {}; });
  }

  CUDAKIT_HOST_DEVICE static unsigned cell_of_byte(unsigned byte) { return byte + 1; }
  CUDAKIT_HOST_DEVICE static unsigned cell_of(Token token) {
    return token.kind == Token::literal ? cell_of_byte(token.value) : token.value + byte_values;
  }

  /// Starts a run, which lasts until the next that is placed, in this tile or a later one.
  CUDAKIT_HOST_DEVICE void place(unsigned at, unsigned cell) {
    groups_[at / group_size].cells[at % group_size] = static_cast<std::uint16_t>(cell);
  }

  /// Writes the tile's first `count` bytes at `out`, which is aligned to a group, in whole groups.
  template <class Team>
  CUDAKIT_HOST_DEVICE void flush(const Team& team, std::uint8_t* out, unsigned count) {
    for (unsigned done = 0; done < count; done += strip_size) {
      Group* strip = groups_ + done / group_size;
      typename Team::template Private<Group> own;
      typename Team::template Private<unsigned> runs;
      const unsigned last_run = team.running_max(runs, [&](unsigned thread) {
        own[thread] = strip[thread];
        if (thread == 0 && own[0].cells[0] == 0) own[0].cells[0] = carried_;
        return last_run_in(own[thread], thread * group_size);
      });
      bool unresolved = team.any([&](unsigned thread) {
        if (thread == 0) carried_ = static_cast<std::uint16_t>(last_run);
        if (done + thread * group_size < count)
          own[thread] = to_pointers(own[thread], runs[thread], thread * group_size, out + done);
        strip[thread] = own[thread];
        return own[thread].has_pointer();
      });
      while (unresolved) {
        unresolved = team.any([&](unsigned thread) { return follow(own[thread], strip); });
        if (unresolved) team.each([&](unsigned thread) { strip[thread] = own[thread]; });
      }
      team.each([&](unsigned thread) {
        strip[thread] = {};
        const unsigned at = done + thread * group_size;
        if (at < count) store_eight_bytes(out + at, own[thread].bytes());
      });
    }
  }

 private:
  static constexpr unsigned byte_values = 256;

  /// As placed, a cell is 0 (the run goes on), a byte plus 1, or a distance plus 256. After
  /// to_pointers() it is a byte, or a position in the strip plus 256.
  struct alignas(16) Group {
    std::uint16_t cells[group_size];

    [[nodiscard]] CUDAKIT_HOST_DEVICE bool has_pointer() const {
      unsigned all = 0;
      for (const std::uint16_t cell : cells) all |= cell;
      return all >= byte_values;
    }

    [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint64_t bytes() const {
      std::uint64_t packed = 0;
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < group_size; ++k) packed |= std::uint64_t{cells[k]} << 8 * k;
      return packed;
    }
  };

  /// A run is its start in the strip, above its cell, so the latest is the greatest. 0 for none.
  CUDAKIT_HOST_DEVICE static unsigned last_run_in(const Group& placed, unsigned first) {
    unsigned run = 0;
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < group_size; ++k) {
      if (placed.cells[k] != 0) run = (first + k) << 16 | placed.cells[k];
    }
    return run;
  }

  /// A match that overlaps itself repeats the bytes before its start, so it points straight at
  /// those: a flat stretch needs no doubling. A source before the strip is in the output.
  CUDAKIT_HOST_DEVICE static Group to_pointers(Group group, unsigned run_before, unsigned first,
                                               const std::uint8_t* out) {
    unsigned cell = run_before & 0xffff;
    auto start = static_cast<int>(run_before >> 16);
    int source = 0;
    if (group.cells[0] == 0 && cell > byte_values) {
      const unsigned distance = cell - byte_values;
      source = start + static_cast<int>((first - (run_before >> 16)) % distance - distance);
    }
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < group_size; ++k, ++source) {
      if (group.cells[k] != 0) {
        cell = group.cells[k];
        source = start = static_cast<int>(first + k);
      }
      if (source == start) source -= static_cast<int>(cell - byte_values);
      unsigned value = cell - 1;
      if (cell > byte_values)
        value = source < 0 ? out[source] : byte_values + static_cast<unsigned>(source);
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
  std::uint16_t carried_;  ///< The cell of the run that the strip before ended in.
};

}  // namespace cudakit::deflate
