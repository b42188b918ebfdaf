// Huffman coding in parallel: each item's length in bits, a prefix sum, then the bits.
#pragma once

#include "block/prefix_sums.hpp"
#include "codec/jpeg/symbols.hpp"

namespace cudakit::jpeg {

/// The unit of ImageOutcome::rough_size, in which the sum of any image's bits fits 32.
constexpr unsigned rough_bits = 256;

/// Calls put(bits) with all of an item's.
template <class EmitAll, class Put>
CUDAKIT_HOST_DEVICE void code_item(const ImageTask& task, EmitAll emit_all, Put put) {
  const unsigned* const codes = task.codes;
  emit_all(
      [&](unsigned table, unsigned symbol, huffman::Bits value) {
        const unsigned code = codes[table * symbol_count + symbol];
        put(huffman::Bits{code >> 5 | value.value << code % 32, code % 32 + value.count});
      },
      put);
}

/// A thread for each block.
template <class Coding>
class MeasureStage {
 public:
  static constexpr const char* name = "measure";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = tile_blocks;
  static constexpr unsigned resident = Coding::is_progressive ? 8 : 12;
  static unsigned teams(const Wave& wave) {
    return wave.is_progressive == Coding::is_progressive ? wave.tiles : 0;
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned number) {
    const Tile tile = wave.tile(number);
    const ImageTask& task = tile.task;
    if (tile.outcome.verdict != 0) return;
    const unsigned total = team.sum([&](unsigned thread) {
      if (thread >= tile.units * task.slots) return 0U;
      unsigned of_block = 0;
      Coding::for_each_item(task, tile.first_unit * task.slots + thread,
                            [&](const OutputScan& scan, unsigned index, auto emit_all) {
                              unsigned length = 0;
                              code_item(task, emit_all,
                                        [&](huffman::Bits bits) { length += bits.count; });
                              task.block_numbers[scan.first_item + index] = length;
                              of_block += length;
                            });
      return of_block;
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
    const unsigned intervals = task.new_intervals;
    if (std::uint64_t{outcome.rough_size} * (rough_bits / 8) + intervals > task.capacity)
      return team.alone([&] { outcome.verdict = static_cast<unsigned>(Verdict::too_long); });

    unsigned* const positions = task.block_numbers;
    const unsigned items = task.items;
    prefix_sums<4>(
        team, items + 1, [&](unsigned item) { return item < items ? positions[item] : 0; },
        [&](unsigned item, unsigned before, unsigned /*own*/) { positions[item] = before; });
    const unsigned size = prefix_sums<1>(
        team, intervals,
        [&](unsigned k) {
          const OutputScan& scan = task.new_scans[task.scan_of_interval(k)];
          const unsigned* const own = positions + scan.first_item;
          const unsigned first = (k - scan.first_interval) * scan.interval_blocks;
          return (own[lesser(first + scan.interval_blocks, scan.blocks)] - own[first] + 7) / 8;
        },
        [&](unsigned k, unsigned before, unsigned own) { task.interval_ends[k] = before + own; });
    auto* const groups = reinterpret_cast<Block::Group*>(task.bits);
    team.range(size / 16 + 1, [&](unsigned k) { groups[k] = {}; });
  }
};

/// A thread for each block.
template <class Coding>
class WriteStage {
 public:
  static constexpr const char* name = "encode";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = tile_blocks;
  static constexpr unsigned resident = Coding::is_progressive ? 8 : 12;
  static unsigned teams(const Wave& wave) {
    return wave.is_progressive == Coding::is_progressive ? wave.tiles : 0;
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned number) {
    const Tile tile = wave.tile(number);
    const ImageTask& task = tile.task;
    if (tile.outcome.verdict != 0) return;
    team.range(tile.units * task.slots, [&](unsigned k) {
      Coding::for_each_item(task, tile.first_unit * task.slots + k,
                            [&](const OutputScan& scan, unsigned index, auto emit_all) {
                              write(task, scan, index, emit_all);
                            });
    });
  }

 private:
  template <class EmitAll>
  CUDAKIT_HOST_DEVICE static void write(const ImageTask& task, const OutputScan& scan,
                                        unsigned index, EmitAll emit_all) {
    const unsigned* const positions = task.block_numbers + scan.first_item;
    const unsigned each = scan.interval_blocks;
    const unsigned interval = scan.first_interval + index / each;
    const unsigned first = index / each * each;
    const unsigned offset =
        (interval > 0 ? 8 * task.interval_ends[interval - 1] : 0) - positions[first];
    huffman::BitWriter writer(reinterpret_cast<unsigned*>(task.bits), offset + positions[index]);
    code_item(task, emit_all, [&](huffman::Bits bits) { writer.put(bits); });
    if (index + 1 == lesser(first + each, scan.blocks)) {
      const unsigned padding = (0 - offset - positions[index + 1]) % 8;
      writer.put({(1U << padding) - 1, padding});
    }
    writer.finish();
  }
};

}  // namespace cudakit::jpeg
