// The symbols that code a block in each scan of a progressive output.
//
// An AC scan has no symbol to end each block. One symbol ends a *run*: a block whose band ends in
// zeros, and all the blocks after it that have nothing new in their band. So a stage first notes
// how each item ends. Then the block that starts a run can count the others, and each block's bits
// again follow from that block alone.
#pragma once

#include "codec/jpeg/symbols.hpp"

namespace cudakit::jpeg {

/// Where the last coefficient is that an AC scan makes nonzero.
enum class Ending : std::uint8_t { nowhere, early, at_band_end };

/// A run never passes a multiple of this, so that its length fits its symbol.
constexpr unsigned longest_run = 1 << 14;

/// Which coefficients of a block's band a scan makes nonzero, and which it corrects.
struct Significance {
  std::uint64_t fresh = 0;
  std::uint64_t known = 0;

  CUDAKIT_HOST_DEVICE Significance(const Block& block, const Scan& scan) {
    for (unsigned g = scan.first / 8; g <= scan.last / 8; ++g) {
      const Block::Group group = block.groups[g];
      if (group.is_empty()) continue;
      unsigned ones = 0;
      unsigned larger = 0;
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < 8; ++k) {
        const int magnitude = (group[k] < 0 ? -group[k] : group[k]) >> scan.low_bit;
        ones |= (magnitude == 1 ? 1U : 0U) << k;
        larger |= (magnitude > 1 ? 1U : 0U) << k;
      }
      fresh |= std::uint64_t{scan.refines ? ones : ones | larger} << 8 * g;
      known |= std::uint64_t{scan.refines ? larger : 0} << 8 * g;
    }
    fresh &= scan.band();
    known &= scan.band();
  }

  [[nodiscard]] CUDAKIT_HOST_DEVICE Ending ending(const Scan& scan) const {
    if (fresh == 0) return Ending::nowhere;
    return (fresh >> scan.last & 1) != 0 ? Ending::at_band_end : Ending::early;
  }
};

/// As SequentialCoding.
class ProgressiveCoding {
 public:
  static constexpr bool is_progressive = true;
  static constexpr unsigned tables = progressive_tables;

  template <class Visit>
  CUDAKIT_HOST_DEVICE static void for_each_item(const ImageTask& task, unsigned block,
                                                Visit visit) {
    const unsigned unit = block / task.slots;
    const unsigned c = task.component_of(block % task.slots);
    const Component& component = task.components[c];
    const unsigned own = block % task.slots - component.first_slot;
    const unsigned x = unit % task.units_across * component.across + own % component.across;
    const unsigned y = unit / task.units_across * component.down + own / component.across;
    const bool is_inside = x < component.columns() && y < component.rows();
    for (unsigned k = 0; k < task.new_scan_count; ++k) {
      const OutputScan& scan = task.new_scans[k];
      // The DC scans have all the components.
      if (scan.first > 0 && (scan.component != c || !is_inside)) continue;
      const unsigned index = scan.first == 0 ? block : y * component.columns() + x;
      visit(scan, index, [&](auto emit, auto put) {
        scan.first == 0 ? emit_dc(task, scan, block, emit, put)
                        : emit_ac(task, scan, task.blocks[block], index, emit, put);
      });
    }
  }

 private:
  template <class Emit, class Put>
  CUDAKIT_HOST_DEVICE static void emit_dc(const ImageTask& task, const OutputScan& scan,
                                          unsigned block, Emit& emit, Put& put) {
    const int dc = task.blocks[block][0] >> scan.low_bit;
    if (scan.refines) return put(huffman::Bits{static_cast<unsigned>(dc) & 1, 1});
    const unsigned table = scan.table + lesser(task.component_of(block % task.slots), 1);
    const int difference = dc - (predicted_dc(task, block) >> scan.low_bit);
    difference == 0 ? emit(table, 0U, huffman::Bits{}) : emit_value(emit, table, 0, difference);
  }

  template <class Emit, class Put>
  CUDAKIT_HOST_DEVICE static void emit_ac(const ImageTask& task, const OutputScan& scan,
                                          const Block& block, unsigned index, Emit& emit,
                                          Put& put) {
    const Significance coefficients(block, scan);
    // Corrections wait for the symbol whose run passes them.
    std::uint64_t corrections = 0;
    unsigned waiting = 0;
    const auto put_corrections = [&] {
      put(huffman::Bits{static_cast<unsigned>(corrections), lesser(waiting, 32)});
      if (waiting > 32) put(huffman::Bits{static_cast<unsigned>(corrections >> 32), waiting - 32});
      corrections = waiting = 0;
    };
    unsigned zeros = 0;
    unsigned next = scan.first;
    for (auto left = coefficients.fresh | coefficients.known; left != 0; left &= left - 1) {
      const unsigned k = lowest_bit(left);
      zeros += k - next;
      next = k + 1;
      for (; zeros >= 16 && coefficients.fresh >> k != 0; zeros -= 16) {
        emit(scan.table, sixteen_zeros, huffman::Bits{});
        put_corrections();
      }
      const int value = block[k];
      const int magnitude = (value < 0 ? -value : value) >> scan.low_bit;
      if ((coefficients.known >> k & 1) != 0) {
        corrections |= static_cast<std::uint64_t>(magnitude & 1) << waiting++;
        continue;
      }
      emit_value(emit, scan.table, zeros, value < 0 ? -magnitude : magnitude);
      put_corrections();
      zeros = 0;
    }
    if (const unsigned run = run_from(task, scan, index); run > 0) {
      const unsigned size = highest_bit(run);
      emit(scan.table, size << 4,
           huffman::Bits{size == 0 ? 0 : huffman::reverse_bits(huffman::low_bits(run, size), size),
                         size});
    }
    put_corrections();
  }

  /// The blocks in the run that this one starts; 0 if it starts none.
  CUDAKIT_HOST_DEVICE static unsigned run_from(const ImageTask& task, const OutputScan& scan,
                                               unsigned index) {
    const std::uint8_t* const endings = task.item_endings + scan.first_item;
    const auto own = static_cast<Ending>(endings[index]);
    const unsigned in_interval = index % scan.interval_blocks;
    if (own == Ending::at_band_end) return 0;
    if (own == Ending::nowhere && in_interval > 0 && index % longest_run > 0 &&
        static_cast<Ending>(endings[index - 1]) != Ending::at_band_end)
      return 0;
    const unsigned most = lesser(lesser(scan.blocks - index, scan.interval_blocks - in_interval),
                                 longest_run - index % longest_run);
    for (unsigned run = 1; run < most; run += 8) {
      const std::uint64_t eight = load_eight_bytes(endings + index + run);
      if (eight != 0) return lesser(run + leading_zero_bytes(eight), most);
    }
    return most;
  }
};

/// A thread for each block notes how it ends in each AC scan.
class EndingsStage {
 public:
  static constexpr const char* name = "endings";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = tile_blocks;
  static constexpr unsigned resident = 12;
  static unsigned teams(const Wave& wave) { return wave.is_progressive ? wave.tiles : 0; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned number) {
    const Tile tile = wave.tile(number);
    const ImageTask& task = tile.task;
    if (tile.outcome.verdict != 0) return;
    team.range(tile.units * task.slots, [&](unsigned k) {
      const unsigned block = tile.first_unit * task.slots + k;
      ProgressiveCoding::for_each_item(
          task, block, [&](const OutputScan& scan, unsigned index, auto /*emit_all*/) {
            if (scan.first == 0) return;
            task.item_endings[scan.first_item + index] =
                static_cast<std::uint8_t>(Significance(task.blocks[block], scan).ending(scan));
          });
    });
  }
};

}  // namespace cudakit::jpeg
