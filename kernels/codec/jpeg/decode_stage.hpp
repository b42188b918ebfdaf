// A team for each sequential image turns its bits into coefficients. Each thread has one stretch of
// the scan, and self_sync.hpp finds where in which block of a unit each stretch starts.
#pragma once

#include "block/prefix_sums.hpp"
#include "block/team.hpp"
#include "codec/huffman/bit_reader.hpp"
#include "codec/huffman/decode_table.hpp"
#include "codec/huffman/self_sync.hpp"
#include "codec/jpeg/symbols.hpp"

namespace cudakit::jpeg {

class DecodeStage {
 public:
  static constexpr const char* name = "decode";
  static constexpr kernels::Phase phase = kernels::decoding;
  static constexpr unsigned threads = 512;
  static constexpr unsigned resident = 2;
  static unsigned teams(const Wave& wave) { return wave.is_progressive ? 0 : wave.images; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned image) {
    if (wave.outcomes[image].verdict != 0) return;
    const ImageTask& task = wave.tasks[image];
    prepare(team, task);
    const Verdict verdict = decode(team, task, wave.outcomes[image]);
    if (verdict == Verdict::sound) sum_dc_differences(team, task);
    team.alone([&] { wave.outcomes[image].verdict = static_cast<unsigned>(verdict); });
  }

 private:
  using Table = huffman::DecodeTable<symbol_count, longest_code, 10>;
  using Sync = huffman::SelfSync<threads>;

  /// Shorter ones would only need more passes: a wrong slot takes a few units to mend.
  static constexpr unsigned shortest_stretch = 1024;
  /// Noise at the highest quality never ends a block early, and so never falls into step. After so
  /// many bits, one behind the other, a core would be quicker.
  static constexpr unsigned most_serial_bits = 1 << 22;

  struct Stretches {
    const std::uint32_t* words;
    const unsigned* ends;
    unsigned last_interval;
    unsigned stretch_bits;
    unsigned table_period;
  };

  /// Hears what a stretch holds. This one only counts the blocks that end in it.
  struct Counter {
    unsigned block = 0;

    CUDAKIT_HOST_DEVICE void value(unsigned /*k*/, std::uint64_t /*bits*/, unsigned /*size*/) {}
    CUDAKIT_HOST_DEVICE void end_of_block(unsigned /*bits_left*/) { ++block; }
    CUDAKIT_HOST_DEVICE void end_of_interval(unsigned /*interval*/, bool /*is_clean*/) {}
  };

  /// Stores the coefficients, and finds out whether the scan is just what its header promises.
  /// Whatever follows the image's last block is only counted.
  struct Writer {
    unsigned block;
    Block* blocks;
    unsigned* dc_differences;
    unsigned block_count;
    unsigned interval_blocks;
    unsigned& stray_bytes;
    bool sound = true;

    CUDAKIT_HOST_DEVICE void value(unsigned k, std::uint64_t bits, unsigned size) {
      if (block >= block_count) return;
      sound &= k < block_samples;
      if (k >= block_samples) return;
      const int number = value_of(bits, size);
      if (k == 0) {
        dc_differences[block] = static_cast<unsigned>(number);
      } else {
        blocks[block].set(k, number);
      }
    }
    CUDAKIT_HOST_DEVICE void end_of_block(unsigned bits_left) {
      if (++block == block_count) stray_bytes = bits_left / 8;
    }
    CUDAKIT_HOST_DEVICE void end_of_interval(unsigned interval, bool is_clean) {
      const unsigned due = (interval + 1) * interval_blocks;
      sound &= due >= block_count ? block >= block_count : is_clean && block == due;
    }
  };

  template <class Team>
  CUDAKIT_HOST_DEVICE void prepare(const Team& team, const ImageTask& task) {
    for (unsigned c = 0; c < task.component_count; ++c) {
      tables_[2 * c].build_ranked(team, task.dc_tables[c].counts, task.dc_tables[c].symbols);
      tables_[2 * c + 1].build_ranked(team, task.ac_tables[c].counts, task.ac_tables[c].symbols);
    }
    team.range(task.slots,
               [&](unsigned slot) { dc_table_of_[slot] = 2 * task.component_of(slot); });
    auto* const groups = reinterpret_cast<Block::Group*>(task.blocks);
    unsigned* const numbers = task.block_numbers;
    team.range(task.block_count() * (block_samples / 8), [&](unsigned k) { groups[k] = {}; });
    team.range(task.block_count(), [&](unsigned block) { numbers[block] = 0; });
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE Verdict decode(const Team& team, const ImageTask& task,
                                     ImageOutcome& outcome) {
    const unsigned last_interval = task.intervals(task.old_interval) - 1;
    const Stretches scan{
        reinterpret_cast<const std::uint32_t*>(task.bits), task.interval_ends, last_interval,
        greater(8 * task.interval_ends[last_interval] / threads + 1, shortest_stretch),
        task.table_period};
    typename Team::template Private<huffman::Chain> chains;
    typename Team::template Private<unsigned> blocks;
    team.each([&](unsigned thread) { chains[thread] = {0}; });
    unsigned passes = 0;
    const unsigned last = sync_.run(team, chains, passes, 8 + most_serial_bits / scan.stretch_bits,
                                    [&](unsigned thread, huffman::Chain& chain) {
                                      Counter counter;
                                      const unsigned exit = read(scan, thread, chain, counter);
                                      blocks[thread] = counter.block;
                                      return exit;
                                    });
    if (last == Sync::gave_up) return Verdict::slow_to_decode;
    team.scan(blocks);
    const bool irregular = team.any([&](unsigned thread) {
      if (thread > last) return false;
      Writer writer{blocks[thread],
                    task.blocks,
                    task.block_numbers,
                    task.block_count(),
                    task.old_interval * task.slots,
                    outcome.stray_bytes};
      read(scan, thread, chains[thread], writer);
      return !writer.sound;
    });
    return irregular ? Verdict::irregular : Verdict::sound;
  }

  /// A state is how far into the stretch its first symbol starts, the slot, and the zigzag index.
  template <class Listener>
  CUDAKIT_HOST_DEVICE unsigned read(const Stretches& scan, unsigned thread, huffman::Chain& chain,
                                    Listener& listener) const {
    const unsigned limit = (thread + 1) * scan.stretch_bits;
    unsigned position = limit - scan.stretch_bits + (chain.start >> 10);
    unsigned slot = chain.start >> 6 & 15;
    unsigned k = chain.start & 63;
    unsigned interval = count_leading(
        scan.last_interval, [&](unsigned earlier) { return 8 * scan.ends[earlier] < position; });
    unsigned end = 8 * scan.ends[interval];
    huffman::BitReader reader(scan.words, lesser(position, end));
    unsigned dc_table = dc_table_of_[slot];
    chain.ends = false;
    while (position < limit) {
      const std::uint64_t bits = reader.peek();
      const auto [symbol, length] = tables_[dc_table + (k != 0 ? 1 : 0)].decode(bits);
      const unsigned size = symbol & 15;
      // An interval is padded with ones, which are never a whole code.
      if (position + length + size > end) {
        listener.end_of_interval(interval, k == 0 && end - position < 8);
        chain.ends = interval == scan.last_interval;
        if (chain.ends) return 0;
        reader.skip(end - position);
        position = end;
        end = 8 * scan.ends[++interval];
        slot = k = dc_table = 0;
        continue;
      }
      position += length + size;
      reader.skip(length + size);
      // As in libjpeg, any other AC symbol with no value ends the block.
      const bool is_last = size == 0 && k != 0 && symbol != sixteen_zeros;
      k += symbol >> 4;
      if (size != 0) listener.value(k, bits >> length, size);
      if (++k < block_samples && !is_last) continue;
      k = 0;
      listener.end_of_block(end - position);
      slot = slot + 1 == scan.table_period ? 0 : slot + 1;
      dc_table = dc_table_of_[slot];
    }
    return (position - limit) << 10 | slot << 6 | k;
  }

  /// Each component's, through all restarts: a block's DC is its sum less that before its interval.
  template <class Team>
  CUDAKIT_HOST_DEVICE static void sum_dc_differences(const Team& team, const ImageTask& task) {
    unsigned* const numbers = task.block_numbers;
    const unsigned slots = task.slots;
    for (unsigned c = 0; c < task.component_count; ++c) {
      const unsigned first_slot = task.components[c].first_slot;
      const unsigned shift = highest_bit(task.components[c].slots());
      const auto block_of = [&](unsigned i) {
        return (i >> shift) * slots + first_slot + huffman::low_bits(i, shift);
      };
      prefix_sums<4>(
          team, task.units << shift, [&](unsigned i) { return numbers[block_of(i)]; },
          [&](unsigned i, unsigned before, unsigned own) { numbers[block_of(i)] = before + own; });
    }
  }

  Table tables_[2 * most_components];
  unsigned dc_table_of_[most_slots];
  Sync sync_;
};

}  // namespace cudakit::jpeg
