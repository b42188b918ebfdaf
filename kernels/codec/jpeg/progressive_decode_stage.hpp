// Turns a progressive image's scans into coefficients.
//
// A scan that refines AC coefficients cannot be read from a guessed start, as a sequential scan
// can: it has one correction bit for each coefficient that earlier scans made nonzero, so its bits
// mean nothing until the block is known. But one thread can *skim* such a scan quickly. With a
// 64-bit mask of each block's nonzero coefficients, it passes over all the corrections between two
// symbols in one step, and notes only where each block starts. Then every thread of the team reads
// one block from its start, and changes the coefficients.
//
// The parallelism that counts is the wave's. An image has a team for its DC scans and one for each
// component's AC scans, since those never depend on each other.
#pragma once

#include "codec/huffman/bit_reader.hpp"
#include "codec/huffman/decode_table.hpp"
#include "codec/jpeg/stuffing_stages.hpp"
#include "codec/jpeg/symbols.hpp"

namespace cudakit::jpeg {

class ProgressiveDecodeStage {
 public:
  static constexpr const char* name = "decode-scans";
  static constexpr kernels::Phase phase = kernels::decoding;
  static constexpr unsigned threads = 128;
  static constexpr unsigned resident = 6;
  static unsigned teams(const Wave& wave) { return wave.is_progressive ? wave.images * parts : 0; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned number) {
    // The longest parts, luma's, start first.
    const unsigned part = number / wave.images;
    const ImageTask& task = wave.tasks[number % wave.images];
    clear(team, task, part);
    for (unsigned k = 0; k < task.old_scan_count; ++k) {
      const InputScan& scan = task.old_scans[k];
      if (part != (scan.first == 0 ? dc_part : scan.component) || read(team, task, scan)) continue;
      return team.alone([&] {
        atomic_max(wave.outcomes[number % wave.images].verdict,
                   static_cast<unsigned>(Verdict::irregular));
      });
    }
  }

 private:
  static constexpr unsigned dc_part = most_components;
  static constexpr unsigned parts = dc_part + 1;
  using Table = huffman::DecodeTable<symbol_count, longest_code, 10>;
  using Mask = std::uint64_t;

  /// Where the skimming thread is in a scan.
  struct Cursor {
    unsigned position;
    unsigned interval;
    unsigned blocks_left;   ///< In this interval.
    unsigned empty_blocks;  ///< Still to come in a run of blocks that have no symbols.
    int dc[most_components];
  };

  /// What reading a block does with its contents: nothing, or change its coefficients.
  struct Skimmer {
    CUDAKIT_HOST_DEVICE void set(unsigned /*k*/, int /*value*/) const {}
    CUDAKIT_HOST_DEVICE static void correct(huffman::BitReader& reader, Mask coefficients) {
      const unsigned count = count_ones(static_cast<unsigned>(coefficients)) +
                             count_ones(static_cast<unsigned>(coefficients >> 32));
      reader.peek();
      reader.skip(lesser(count, 32));
      if (count <= 32) return;
      reader.peek();
      reader.skip(count - 32);
    }
  };

  struct Writer {
    std::uint32_t* pairs;
    int step;  ///< What the scan's lowest bit stands for.

    CUDAKIT_HOST_DEVICE void set(unsigned k, int value) const { store(k, value * step); }
    CUDAKIT_HOST_DEVICE void correct(huffman::BitReader& reader, Mask coefficients) const {
      for (; coefficients != 0; coefficients &= coefficients - 1) {
        const bool is_set = (reader.peek() & 1) != 0;
        reader.skip(1);
        const unsigned k = lowest_bit(coefficients);
        const int value = static_cast<std::int16_t>(pairs[k / 2] >> k % 2 * 16);
        if (is_set && (value & step) == 0) store(k, value + (value < 0 ? -step : step));
      }
    }
    CUDAKIT_HOST_DEVICE void store(unsigned k, int value) const {
      const unsigned shift = k % 2 * 16;
      pairs[k / 2] = (pairs[k / 2] & ~(0xffffU << shift)) | (static_cast<unsigned>(value) & 0xffff)
                                                                << shift;
    }
  };

  template <class Team>
  CUDAKIT_HOST_DEVICE static void clear(const Team& team, const ImageTask& task, unsigned part) {
    if (part == dc_part)
      return team.range(task.block_count(), [&](unsigned k) { task.block_numbers[k] = 0; });
    if (part >= task.component_count) return;
    const Component& component = task.components[part];
    const unsigned in_unit = component.slots() * block_groups;
    auto* const groups = reinterpret_cast<Block::Group*>(task.blocks + component.first_slot);
    const unsigned stride = task.slots * block_groups;
    team.range(task.units * in_unit,
               [&](unsigned k) { groups[k / in_unit * stride + k % in_unit] = {}; });
  }

  /// False unless the scan holds just what its header promises.
  template <class Team>
  CUDAKIT_HOST_DEVICE bool read(const Team& team, const ImageTask& task, const InputScan& scan) {
    if (!UnstuffStage::unstuff(team, {task.stuffed.words, scan.end}, scan.start, task.bits,
                               task.interval_ends + scan.first_interval, scan.intervals()))
      return false;
    if (scan.first == 0 && scan.refines) return refine_dc(team, task, scan);
    const unsigned last_component = task.component_of(scan.slots[scan.slot_count - 1]);
    for (unsigned c = scan.component; c <= last_component; ++c)
      tables_[c].build_ranked(team, scan.tables[c].counts, scan.tables[c].symbols);
    team.alone([&] { cursor_ = {8 * scan.start, 0, scan.interval_blocks, 0, {}}; });
    for (unsigned first = 0; first < scan.blocks; first += threads) {
      const unsigned count = lesser(threads, scan.blocks - first);
      if (!(scan.first == 0 ? read_dc(team, task, scan, first, count)
                            : read_ac(team, task, scan, first, count)))
        return false;
    }
    return true;
  }

  /// Each block has one bit, so every thread knows where its own is.
  template <class Team>
  CUDAKIT_HOST_DEVICE static bool refine_dc(const Team& team, const ImageTask& task,
                                            const InputScan& scan) {
    const unsigned* const ends = task.interval_ends + scan.first_interval;
    return !team.any([&](unsigned thread) {
      for (unsigned index = thread; index < scan.blocks; index += threads) {
        const unsigned interval = index / scan.interval_blocks;
        const unsigned own = index % scan.interval_blocks;
        const unsigned start = interval == 0 ? scan.start : ends[interval - 1];
        const unsigned bits = lesser(scan.interval_blocks, scan.blocks - (index - own));
        if (ends[interval] - start != (bits + 7) / 8) return true;
        task.block_numbers[task.block_at(scan, index)] |=
            (task.bits[start + own / 8] >> own % 8 & 1U) << scan.low_bit;
      }
      return false;
    });
  }

  /// One thread calls read_block(reader, cursor, k) for `count` blocks, and follows the restarts.
  /// A block that runs past its interval ends the scan, so no read is far beyond the scan's bytes.
  template <class Team, class ReadBlock>
  CUDAKIT_HOST_DEVICE bool skim(const Team& team, const ImageTask& task, const InputScan& scan,
                                unsigned first, unsigned count, ReadBlock read_block) {
    return !team.any([&](unsigned thread) {
      if (thread != 0) return false;
      const auto* const words = reinterpret_cast<const std::uint32_t*>(task.bits);
      const unsigned* const ends = task.interval_ends + scan.first_interval;
      const unsigned last = scan.blocks - 1 - first;
      Cursor cursor = cursor_;
      huffman::BitReader reader(words, cursor.position);
      unsigned end = 8 * ends[cursor.interval];
      for (unsigned k = 0; k < count; ++k) {
        if (!read_block(reader, cursor, k)) return true;
        cursor.position = reader.position_in(words);
        if (cursor.position > end) return true;
        if (--cursor.blocks_left > 0 && k != last) continue;
        if (end - cursor.position >= 8 || cursor.empty_blocks > 0) return true;
        if (k == last) break;
        cursor = {end, cursor.interval + 1, scan.interval_blocks, 0, {}};
        reader = {words, end};
        end = 8 * ends[cursor.interval];
      }
      cursor_ = cursor;
      return false;
    });
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE bool read_dc(const Team& team, const ImageTask& task, const InputScan& scan,
                                   unsigned first, unsigned count) {
    team.range(count, [&](unsigned k) {
      notes_[k] = task.component_of(scan.slots[(first + k) % scan.slot_count]);
    });
    const auto read_block = [&](huffman::BitReader& reader, Cursor& cursor, unsigned k) {
      const unsigned component = notes_[k];
      const std::uint64_t bits = reader.peek();
      const auto [size, length] = tables_[component].decode(bits);
      if (size > 15) return false;
      reader.skip(length + size);
      const int difference = size == 0 ? 0 : value_of(bits >> length, size);
      int dc = 0;
      CUDAKIT_UNROLL
      for (unsigned c = 0; c < most_components; ++c) {
        if (c == component) dc = cursor.dc[c] += difference;
      }
      notes_[k] = static_cast<unsigned>(dc);
      return dc == static_cast<std::int16_t>(dc);
    };
    if (!skim(team, task, scan, first, count, read_block)) return false;
    team.range(count, [&](unsigned k) {
      task.block_numbers[task.block_at(scan, first + k)] = notes_[k] << scan.low_bit;
    });
    return true;
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE bool read_ac(const Team& team, const ImageTask& task, const InputScan& scan,
                                   unsigned first, unsigned count) {
    const Mask band = scan.band();
    const bool refines = scan.refines;
    const unsigned first_k = scan.first;
    const unsigned last_k = scan.last;
    const Table& table = tables_[scan.component];
    const auto read_block = [&](huffman::BitReader& reader, unsigned& empty_blocks, unsigned k,
                                const auto& listener) {
      return refines ? refine_block(reader, table, band, nonzero_[k], empty_blocks, listener)
                     : first_block(reader, table, first_k, last_k, empty_blocks, listener);
    };

    team.range(count, [&](unsigned k) {
      nonzero_[k] = load(task.blocks[task.block_at(scan, first + k)], pairs_[k]) & band;
    });
    if (!skim(team, task, scan, first, count,
              [&](huffman::BitReader& reader, Cursor& cursor, unsigned k) {
                notes_[k] = 2 * cursor.position + (cursor.empty_blocks > 0 ? 1 : 0);
                return read_block(reader, cursor.empty_blocks, k, Skimmer());
              }))
      return false;
    team.range(count, [&](unsigned k) {
      huffman::BitReader reader(reinterpret_cast<const std::uint32_t*>(task.bits), notes_[k] / 2);
      unsigned empty_blocks = notes_[k] % 2;
      read_block(reader, empty_blocks, k, Writer{pairs_[k], 1 << scan.low_bit});
      Block& block = task.blocks[task.block_at(scan, first + k)];
      for (unsigned g = first_k / 8; g <= last_k / 8; ++g) {
        const std::uint32_t* own = pairs_[k] + 4 * g;
        block.groups[g] = {{own[0], own[1], own[2], own[3]}};
      }
    });
    return true;
  }

  /// Returns which coefficients are not zero.
  CUDAKIT_HOST_DEVICE static Mask load(const Block& block, std::uint32_t* pairs) {
    Mask nonzero = 0;
    CUDAKIT_UNROLL
    for (unsigned g = 0; g < block_groups; ++g) {
      const Block::Group group = block.groups[g];
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < 8; ++k) {
        pairs[4 * g + k / 2] = group.pairs[k / 2];
        nonzero |= Mask{group[k] != 0 ? 1U : 0U} << (8 * g + k);
      }
    }
    return nonzero;
  }

  /// A symbol with no value and a run r below 15 ends 2^r blocks, plus the r bits that follow it.
  CUDAKIT_HOST_DEVICE static unsigned read_empty_blocks(huffman::BitReader& reader,
                                                        std::uint64_t bits, unsigned length,
                                                        unsigned run) {
    reader.skip(length + run);
    return run == 0
               ? 1
               : 1U << run | huffman::reverse_bits(huffman::low_bits(bits >> length, run), run);
  }

  template <class Listener>
  CUDAKIT_HOST_DEVICE static bool first_block(huffman::BitReader& reader, const Table& table,
                                              unsigned first, unsigned last, unsigned& empty_blocks,
                                              const Listener& listener) {
    for (unsigned k = first; empty_blocks == 0; ++k) {
      if (k > last) return true;
      const std::uint64_t bits = reader.peek();
      const auto [symbol, length] = table.decode(bits);
      const unsigned size = symbol & 15;
      if (size == 0 && symbol != sixteen_zeros) {
        empty_blocks = read_empty_blocks(reader, bits, length, symbol >> 4);
        break;
      }
      reader.skip(length + size);
      k += symbol >> 4;
      if (k > last) return false;  // So is a code that the table lacks.
      if (size != 0) listener.set(k, value_of(bits >> length, size));
    }
    --empty_blocks;
    return true;
  }

  /// A symbol's run counts only the coefficients that are still zero. Its sign bit comes next, and
  /// then a correction for each other coefficient that the run passes.
  template <class Listener>
  CUDAKIT_HOST_DEVICE static bool refine_block(huffman::BitReader& reader, const Table& table,
                                               Mask band, Mask nonzero, unsigned& empty_blocks,
                                               const Listener& listener) {
    for (Mask zeros = band & ~nonzero; empty_blocks == 0;) {
      if ((zeros | nonzero) == 0) return true;
      const std::uint64_t bits = reader.peek();
      const auto [symbol, length] = table.decode(bits);
      const unsigned size = symbol & 15;
      if (size == 0 && symbol != sixteen_zeros) {
        empty_blocks = read_empty_blocks(reader, bits, length, symbol >> 4);
        break;
      }
      if (size > 1) return false;
      reader.skip(length + size);
      for (unsigned run = symbol >> 4; run > 0; --run) zeros &= zeros - 1;
      if (zeros == 0) return false;
      const Mask passed = zeros ^ (zeros - 1);
      listener.correct(reader, nonzero & passed);
      if (size != 0) listener.set(lowest_bit(zeros), (bits >> length & 1) != 0 ? 1 : -1);
      zeros &= ~passed;
      nonzero &= ~passed;
    }
    listener.correct(reader, nonzero);
    --empty_blocks;
    return true;
  }

  Table tables_[most_components];
  Cursor cursor_;
  // For each of the blocks in hand.
  Mask nonzero_[threads];
  /// In a DC scan its component, and then its value. In an AC scan twice its position, plus 1 if it
  /// has no symbols.
  unsigned notes_[threads];
  /// With a word to spare, so that the threads' blocks start in different banks.
  std::uint32_t pairs_[threads][block_samples / 2 + 1];
};

}  // namespace cudakit::jpeg
