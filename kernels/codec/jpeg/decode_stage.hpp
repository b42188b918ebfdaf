// Turns a sequential image's bits into coefficients. Each thread has one stretch of the scan, and
// self_sync.hpp finds where in which block of a unit each stretch starts. Counting the blocks that
// end in each then says where its coefficients go.
//
// One team does all that for most images. A large one is cut into parts with a team each, and since
// teams cannot wait for each other, it takes four launches: each team synchronises its part from a
// guess; one team joins the parts, and mends any whose guess was wrong; each writes its part; and
// one sums the DC differences.
#pragma once

#include "block/prefix_sums.hpp"
#include "block/team.hpp"
#include "codec/huffman/bit_reader.hpp"
#include "codec/huffman/decode_table.hpp"
#include "codec/huffman/self_sync.hpp"
#include "codec/jpeg/symbols.hpp"

namespace cudakit::jpeg {

/// What the four stages share.
class SequentialDecoder {
 public:
  static constexpr kernels::Phase phase = kernels::decoding;
  static constexpr unsigned threads = part_stretches;
  static constexpr unsigned resident = 2;

 protected:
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

    CUDAKIT_HOST_DEVICE explicit Stretches(const ImageTask& task)
        : words(reinterpret_cast<const std::uint32_t*>(task.bits)),
          ends(task.interval_ends),
          last_interval(task.intervals(task.old_interval) - 1),
          stretch_bits(
              greater(8 * ends[last_interval] / (task.parts * threads) + 1, shortest_stretch)),
          table_period(task.table_period) {}

    [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned most_passes() const {
      return 8 + most_serial_bits / stretch_bits;
    }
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
  CUDAKIT_HOST_DEVICE void build_tables(const Team& team, const ImageTask& task) {
    for (unsigned c = 0; c < task.component_count; ++c) {
      tables_[2 * c].build_ranked(team, task.dc_tables[c].counts, task.dc_tables[c].symbols);
      tables_[2 * c + 1].build_ranked(team, task.ac_tables[c].counts, task.ac_tables[c].symbols);
    }
    team.range(task.slots,
               [&](unsigned slot) { dc_table_of_[slot] = 2 * task.component_of(slot); });
  }

  /// As SelfSync::run(), for the stretches from `first` on. It counts the `blocks` of each.
  template <class Team, class Chains, class Counts>
  CUDAKIT_HOST_DEVICE unsigned synchronise(const Team& team, const Stretches& scan, unsigned first,
                                           Chains& chains, Counts& blocks, unsigned& passes) {
    return sync_.run(team, chains, passes, scan.most_passes(),
                     [&](unsigned thread, huffman::Chain& chain) {
                       Counter counter;
                       const unsigned exit = read(scan, first + thread, chain, counter);
                       blocks[thread] = counter.block;
                       return exit;
                     });
  }

  /// False if the stretch is not what the header promises.
  CUDAKIT_HOST_DEVICE bool write(const ImageTask& task, const Stretches& scan, unsigned stretch,
                                 huffman::Chain chain, unsigned first_block,
                                 ImageOutcome& outcome) const {
    Writer writer{first_block,
                  task.blocks,
                  task.block_numbers,
                  task.block_count(),
                  task.old_interval * task.slots,
                  outcome.stray_bytes};
    read(scan, stretch, chain, writer);
    return writer.sound;
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void give_verdict(const Team& team, ImageOutcome& outcome,
                                               Verdict verdict) {
    team.alone([&] { atomic_max(outcome.verdict, static_cast<unsigned>(verdict)); });
  }

  /// A state is how far into the stretch its first symbol starts, the slot, and the zigzag index.
  template <class Listener>
  CUDAKIT_HOST_DEVICE unsigned read(const Stretches& scan, unsigned stretch, huffman::Chain& chain,
                                    Listener& listener) const {
    const unsigned limit = (stretch + 1) * scan.stretch_bits;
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

/// All of a small image, or the first step for a part of a large one.
class DecodeStage : public SequentialDecoder {
 public:
  static constexpr const char* name = "decode";
  static unsigned teams(const Wave& wave) {
    return wave.is_progressive ? 0 : wave.images * wave.most_parts;
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned number) {
    const ImageTask& task = wave.tasks[number % wave.images];
    ImageOutcome& outcome = wave.outcomes[number % wave.images];
    const unsigned part = number / wave.images;
    if (part >= task.parts || outcome.verdict != 0) return;
    build_tables(team, task);
    clear_share(team, task, part);

    const Stretches scan(task);
    const unsigned first = part * threads;
    typename Team::template Private<huffman::Chain> chains;
    typename Team::template Private<unsigned> blocks;
    team.each([&](unsigned thread) {
      chains[thread] = {0};
      // By the end of the stretch before the part, a guess has most likely fallen into step.
      huffman::Chain lead_in{0};
      Counter unused;
      if (thread == 0 && part > 0) chains[thread].start = read(scan, first - 1, lead_in, unused);
    });
    unsigned passes = 0;
    const unsigned last = synchronise(team, scan, first, chains, blocks, passes);
    if (task.parts > 1) {
      return team.each([&](unsigned thread) {
        task.stretches[first + thread] = {chains[thread], sync_.exit_of(thread), blocks[thread]};
      });
    }
    if (last == Sync::gave_up) return give_verdict(team, outcome, Verdict::slow_to_decode);
    team.scan(blocks);
    const bool is_irregular = team.any([&](unsigned thread) {
      return thread <= last && !write(task, scan, thread, chains[thread], blocks[thread], outcome);
    });
    is_irregular ? give_verdict(team, outcome, Verdict::irregular) : sum_dc_differences(team, task);
  }

 private:
  template <class Team>
  CUDAKIT_HOST_DEVICE static void clear_share(const Team& team, const ImageTask& task,
                                              unsigned part) {
    const unsigned share = (task.block_count() + task.parts - 1) / task.parts;
    const unsigned first = lesser(part * share, task.block_count());
    const unsigned count = lesser(share, task.block_count() - first);
    auto* const groups = reinterpret_cast<Block::Group*>(task.blocks + first);
    unsigned* const numbers = task.block_numbers + first;
    team.range(count * block_groups, [&](unsigned k) { groups[k] = {}; });
    team.range(count, [&](unsigned block) { numbers[block] = 0; });
  }
};

/// Goes through an image's parts in order, each from where the last really ended.
class JoinStage : public SequentialDecoder {
 public:
  static constexpr const char* name = "join";
  static unsigned teams(const Wave& wave) { return wave.most_parts > 1 ? wave.images : 0; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned image) {
    const ImageTask& task = wave.tasks[image];
    if (task.parts == 1 || wave.outcomes[image].verdict != 0) return;
    build_tables(team, task);
    const Stretches scan(task);
    typename Team::template Private<huffman::Chain> chains;
    typename Team::template Private<unsigned> blocks;
    unsigned entry = 0;
    unsigned blocks_before = 0;
    unsigned passes = 0;
    bool has_ended = false;
    for (unsigned first = 0; first < task.parts * threads; first += threads) {
      Stretch* const stretches = task.stretches + first;
      team.each([&](unsigned thread) {
        chains[thread] = stretches[thread].chain;
        if (thread == 0 && chains[thread].start != entry) chains[thread] = {entry};
        blocks[thread] = stretches[thread].blocks;
        sync_.exit_of(thread) = stretches[thread].exit;
      });
      const unsigned last = has_ended ? 0 : synchronise(team, scan, first, chains, blocks, passes);
      if (last == Sync::gave_up)
        return give_verdict(team, wave.outcomes[image], Verdict::slow_to_decode);
      entry = sync_.exit_of(threads - 1);
      const unsigned own_blocks = team.scan(blocks);
      has_ended |= team.any([&](unsigned thread) {
        const bool counts = !has_ended && thread <= last;
        stretches[thread] = {chains[thread], 0,
                             counts ? blocks_before + blocks[thread] : Stretch::past_end};
        return counts && chains[thread].ends;
      });
      blocks_before += own_blocks;
    }
  }
};

class WritePartStage : public SequentialDecoder {
 public:
  static constexpr const char* name = "decode-part";
  static unsigned teams(const Wave& wave) {
    return wave.most_parts > 1 ? wave.images * wave.most_parts : 0;
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned number) {
    const ImageTask& task = wave.tasks[number % wave.images];
    ImageOutcome& outcome = wave.outcomes[number % wave.images];
    const unsigned part = number / wave.images;
    if (task.parts == 1 || part >= task.parts) return;
    // Another part's team may give a verdict meanwhile, and all of this one must see the same.
    if (team.any([&](unsigned thread) { return thread == 0 && outcome.verdict != 0; })) return;
    build_tables(team, task);
    const Stretches scan(task);
    const bool is_irregular = team.any([&](unsigned thread) {
      const unsigned place = part * threads + thread;
      const Stretch own = task.stretches[place];
      return own.blocks != Stretch::past_end &&
             !write(task, scan, place, own.chain, own.blocks, outcome);
    });
    if (is_irregular) give_verdict(team, outcome, Verdict::irregular);
  }
};

class SumDcStage : public SequentialDecoder {
 public:
  static constexpr const char* name = "sum-dc";
  static unsigned teams(const Wave& wave) { return JoinStage::teams(wave); }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned image) {
    if (wave.tasks[image].parts > 1 && wave.outcomes[image].verdict == 0)
      sum_dc_differences(team, wave.tasks[image]);
  }
};

}  // namespace cudakit::jpeg
