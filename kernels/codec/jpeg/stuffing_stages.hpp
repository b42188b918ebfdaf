// In a file, a 0xff of coded data has a zero stuffed after it, restart markers lie between the
// intervals, and a byte's top bit comes first. The first stage undoes all that, and the last does
// it again. A team takes an image, and a prefix sum says where each thread's eight bytes go.
#pragma once

#include "block/prefix_sums.hpp"
#include "block/team.hpp"
#include "codec/huffman/bits.hpp"
#include "codec/jpeg/wave.hpp"

namespace cudakit::jpeg {

constexpr unsigned first_restart_marker = 0xd0;

CUDAKIT_HOST_DEVICE inline std::uint8_t mirrored(unsigned byte) {
  return static_cast<std::uint8_t>(huffman::reverse_bits(byte, 8));
}

/// Bit k is set if byte k is 0xff.
CUDAKIT_HOST_DEVICE inline unsigned full_bytes(std::uint64_t bytes) {
  return nonzero_bytes(~bytes) ^ 0xff;
}

class UnstuffStage {
 public:
  static constexpr const char* name = "unstuff";
  static constexpr kernels::Phase phase = kernels::decoding;
  static constexpr unsigned threads = 1024;
  static constexpr unsigned resident = 1;
  static unsigned teams(const Wave& wave) { return wave.is_progressive ? 0 : wave.images; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned image) {
    const ImageTask& task = wave.tasks[image];
    if (!unstuff(team, task.stuffed, 0, task.bits, task.interval_ends,
                 task.intervals(task.old_interval)))
      team.alone([&] { wave.outcomes[image].verdict = static_cast<unsigned>(Verdict::irregular); });
  }

  /// Copies the input from `start` on to the same place in `bits`, and notes where its intervals
  /// end there. False unless it has just that many.
  template <class Team>
  CUDAKIT_HOST_DEVICE static bool unstuff(const Team& team, ByteStream input, unsigned start,
                                          std::uint8_t* bits, unsigned* ends, unsigned intervals) {
    const unsigned last_interval = intervals - 1;
    typename Team::template Private<Group> groups;
    typename Team::template Private<unsigned> counts;  // Markers times 2^16, plus bytes.
    unsigned written = start;
    unsigned markers = 0;
    bool irregular = input.size == start || input.byte(input.size - 1) == 0xff;
    for (unsigned first = start; first < input.size && !irregular; first += 8 * Team::size) {
      team.each([&](unsigned thread) {
        groups[thread] = read_group(input, first + 8 * thread);
        counts[thread] = count_ones(groups[thread].markers) << 16 | count_ones(groups[thread].kept);
      });
      const unsigned total = team.scan(counts);
      irregular = markers + (total >> 16) > last_interval || team.any([&](unsigned thread) {
        return !write_group(bits, ends, groups[thread], written + (counts[thread] & 0xffff),
                            markers + (counts[thread] >> 16));
      });
      written += total & 0xffff;
      markers += total >> 16;
    }
    team.alone([&] { ends[last_interval] = written; });
    return !irregular && markers == last_interval;
  }

 private:
  struct Group {
    std::uint64_t bytes;
    unsigned kept;     ///< A bit for each byte of data.
    unsigned markers;  ///< A bit for the second byte of each marker.
  };

  CUDAKIT_HOST_DEVICE static Group read_group(ByteStream input, unsigned at) {
    if (at >= input.size) return {0, 0, 0};
    const std::uint64_t bytes = input.eight_bytes(at);
    const unsigned inside = huffman::low_bits(0xff, lesser(input.size - at, 8));
    const unsigned full = full_bytes(bytes);
    const unsigned follows_full = full << 1 | (at > 0 && input.byte(at - 1) == 0xff ? 1U : 0U);
    const unsigned nonzero = nonzero_bytes(bytes) | (input.byte(at + 8) != 0 ? 0x100U : 0U);
    return {bytes, inside & ~follows_full & ~(full & nonzero >> 1),
            inside & follows_full & nonzero};
  }

  /// False if a marker is not the restart that is due.
  CUDAKIT_HOST_DEVICE static bool write_group(std::uint8_t* bits, unsigned* ends,
                                              const Group& group, unsigned at, unsigned interval) {
    bool sound = true;
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < 8; ++k) {
      const auto byte = static_cast<unsigned>(group.bytes >> 8 * k & 0xff);
      if ((group.kept >> k & 1) != 0) bits[at++] = mirrored(byte);
      if ((group.markers >> k & 1) == 0) continue;
      sound &= byte == first_restart_marker + interval % 8;
      ends[interval++] = at;
    }
    return sound;
  }
};

class StuffStage {
 public:
  static constexpr const char* name = "stuff";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = 1024;
  static constexpr unsigned resident = 1;
  static unsigned teams(const Wave& wave) { return wave.images; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned image) {
    if (wave.outcomes[image].verdict != 0) return;
    const ImageTask& task = wave.tasks[image];
    const unsigned* const ends = task.interval_ends;
    const unsigned markers = task.new_intervals - 1;
    unsigned* const scan_ends = wave.outcomes[image].scan_ends;
    const ByteStream input{reinterpret_cast<const std::uint32_t*>(task.bits), ends[markers]};
    auto* const out = reinterpret_cast<std::uint8_t*>(task.blocks);
    const auto group_at = [&](unsigned at) {
      return first_bytes(input.eight_bytes(at), input.size - at);
    };

    const unsigned stuffed = prefix_sums<1>(
        team, (input.size + 7) / 8,
        [&](unsigned group) { return count_ones(full_bytes(group_at(8 * group))); },
        [&](unsigned group, unsigned stuffed_before, unsigned /*own*/) {
          const unsigned at = 8 * group;
          const std::uint64_t bytes = group_at(at);
          unsigned interval = count_leading(markers, [&](unsigned k) { return ends[k] < at; });
          unsigned end = ends[interval];
          std::uint8_t* to = out + at + stuffed_before + 2 * interval;
          for (unsigned k = 0; k < lesser(8, input.size - at); ++k) {
            if (at + k == end) {
              const unsigned scan = task.scan_of_interval(interval);
              const unsigned in_scan = interval - task.new_scans[scan].first_interval;
              if (in_scan + 1 == task.new_scans[scan].intervals())
                scan_ends[scan] = static_cast<unsigned>(to - out);
              *to++ = 0xff;
              *to++ = static_cast<std::uint8_t>(first_restart_marker + in_scan % 8);
              end = ends[++interval];
            }
            const auto byte = static_cast<unsigned>(bytes >> 8 * k & 0xff);
            *to++ = mirrored(byte);
            if (byte == 0xff) *to++ = 0;
          }
        });
    team.alone([&] { scan_ends[task.new_scan_count - 1] = input.size + stuffed + 2 * markers; });
  }
};

}  // namespace cudakit::jpeg
