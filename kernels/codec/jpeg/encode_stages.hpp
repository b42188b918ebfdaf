// Huffman coding in parallel: each block's length in bits, a prefix sum, then the bits.
#pragma once

#include "block/prefix_sums.hpp"
#include "codec/jpeg/symbols.hpp"

namespace cudakit::jpeg {

/// The unit of ImageOutcome::rough_size, in which the sum of any image's bits fits 32.
constexpr unsigned rough_bits = 256;

/// A thread for each block.
class MeasureStage {
 public:
  static constexpr const char* name = "measure";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = tile_blocks;
  static constexpr unsigned resident = 12;
  static unsigned teams(const Wave& wave) { return wave.tiles; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned number) {
    const Tile tile = wave.tile(number);
    const ImageTask& task = tile.task;
    if (tile.outcome.verdict != 0) return;
    const unsigned total = team.sum([&](unsigned thread) {
      if (thread >= tile.units * task.slots) return 0U;
      const unsigned block = tile.first_unit * task.slots + thread;
      unsigned length = 0;
      code_block(task, block, [&](huffman::Bits bits) { length += bits.count; });
      task.block_numbers[block] = length;
      return length;
    });
    team.alone([&] { atomic_add(tile.outcome.rough_size, total / rough_bits + 1); });
  }
};

/// A team for each image. Restart intervals start on whole bytes, so they get a second prefix sum.
class PlaceStage {
 public:
  static constexpr const char* name = "place";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = 1024;
  static constexpr unsigned resident = 1;
  static unsigned teams(const Wave& wave) { return wave.images; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned image) {
    ImageOutcome& outcome = wave.outcomes[image];
    if (outcome.verdict != 0) return;
    const ImageTask& task = wave.tasks[image];
    const unsigned intervals = task.intervals(task.new_interval);
    if (std::uint64_t{outcome.rough_size} * (rough_bits / 8) + intervals > task.capacity)
      return team.alone([&] { outcome.verdict = static_cast<unsigned>(Verdict::too_long); });

    unsigned* const positions = task.block_numbers;
    const unsigned blocks = task.block_count();
    prefix_sums<4>(
        team, blocks + 1, [&](unsigned block) { return block < blocks ? positions[block] : 0; },
        [&](unsigned block, unsigned before, unsigned /*own*/) { positions[block] = before; });
    const unsigned each = task.new_interval * task.slots;
    const unsigned size = prefix_sums<1>(
        team, intervals,
        [&](unsigned k) {
          return (positions[lesser((k + 1) * each, blocks)] - positions[k * each] + 7) / 8;
        },
        [&](unsigned k, unsigned before, unsigned own) { task.interval_ends[k] = before + own; });
    auto* const groups = reinterpret_cast<Block::Group*>(task.bits);
    team.range(size / 16 + 1, [&](unsigned k) { groups[k] = {}; });
  }
};

/// A thread for each block.
class WriteStage {
 public:
  static constexpr const char* name = "encode";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = tile_blocks;
  static constexpr unsigned resident = 12;
  static unsigned teams(const Wave& wave) { return wave.tiles; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned number) {
    const Tile tile = wave.tile(number);
    const ImageTask& task = tile.task;
    if (tile.outcome.verdict != 0) return;
    team.range(tile.units * task.slots, [&](unsigned k) {
      const unsigned block = tile.first_unit * task.slots + k;
      const unsigned each = task.new_interval * task.slots;
      const unsigned interval = block / each;
      const unsigned offset = (interval > 0 ? 8 * task.interval_ends[interval - 1] : 0) -
                              task.block_numbers[interval * each];
      huffman::BitWriter writer(reinterpret_cast<unsigned*>(task.bits),
                                offset + task.block_numbers[block]);
      code_block(task, block, [&](huffman::Bits bits) { writer.put(bits); });
      if (block + 1 == lesser((interval + 1) * each, task.block_count())) {
        const unsigned padding = (0 - offset - task.block_numbers[block + 1]) % 8;
        writer.put({(1U << padding) - 1, padding});
      }
      writer.finish();
    });
  }
};

}  // namespace cudakit::jpeg
