// The records that the host leaves for the JPEG stages, and gets back. A unit is what the standard
// calls an MCU: the blocks of all components that cover one small rectangle. A block's slot is its
// place in its unit, and blocks are numbered in the order in which they are coded.
#pragma once

#include "block/byte_stream.hpp"
#include "codec/huffman/self_sync.hpp"
#include "codec/stages.hpp"
#include "pixel/surface.hpp"
#include "pixel/tone_table.hpp"

namespace cudakit::jpeg {

constexpr unsigned block_side = 8;
constexpr unsigned block_samples = block_side * block_side;
constexpr unsigned block_groups = block_samples / 8;
constexpr unsigned most_components = 3;
constexpr unsigned most_slots = 10;
constexpr unsigned longest_code = 16;
constexpr unsigned symbol_count = 256;
/// An AC symbol is a run of zeros times 16, plus the size in bits of the value after them.
constexpr unsigned end_of_block = 0x00;
constexpr unsigned sixteen_zeros = 0xf0;
/// Sequential output has a DC and an AC table for luma, and the same for chroma. Progressive output
/// has the two DC tables, and one for each AC scan.
constexpr unsigned sequential_tables = 4;
constexpr unsigned progressive_tables = 10;
constexpr unsigned most_output_scans = 10;
/// The blocks that one team takes, in the stages that give each thread a block.
constexpr unsigned tile_blocks = 128;

/// Quantised coefficients, in zigzag order. Groups of eight are moved as one.
struct Block {
  struct alignas(16) Group {
    std::uint32_t pairs[4];

    [[nodiscard]] CUDAKIT_HOST_DEVICE int operator[](unsigned k) const {
      return static_cast<std::int16_t>(pairs[k / 2] >> k % 2 * 16);
    }
    [[nodiscard]] CUDAKIT_HOST_DEVICE bool is_empty() const {
      return (pairs[0] | pairs[1] | pairs[2] | pairs[3]) == 0;
    }
  };
  Group groups[block_samples / 8];

  [[nodiscard]] CUDAKIT_HOST_DEVICE int operator[](unsigned k) const {
    return groups[k / 8][k % 8];
  }
  CUDAKIT_HOST_DEVICE void set(unsigned k, int value) {
    const auto narrow = static_cast<std::int16_t>(value);
    memcpy(__builtin_assume_aligned(reinterpret_cast<std::uint8_t*>(this) + 2 * k, 2), &narrow, 2);
  }
};

/// A Huffman table as a DHT segment gives it.
struct TableSpec {
  std::uint8_t counts[longest_code];  ///< Of the codes of each length, from 1.
  std::uint8_t symbols[symbol_count];

  bool operator==(const TableSpec&) const = default;
};

struct Component {
  unsigned across;  ///< Its blocks in a unit.
  unsigned down;
  unsigned first_slot;
  unsigned width;  ///< In samples, without padding.
  unsigned height;
  unsigned pitch;
  std::uint8_t* plane;

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned slots() const { return across * down; }
  /// Its blocks in a row and in a column, without those that only fill a unit.
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned columns() const {
    return (width + block_side - 1) / block_side;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned rows() const {
    return (height + block_side - 1) / block_side;
  }
};

/// Some bits of a band of coefficients. A scan of several components takes its blocks unit by unit,
/// and a scan of one takes them row by row; a block's *index* is its place in that order.
struct Scan {
  unsigned component;   ///< Its first.
  unsigned slot_count;  ///< Of a unit, if it has several components; else 1.
  std::uint8_t slots[most_slots];
  bool refines;    ///< It adds one bit to what earlier scans gave.
  unsigned first;  ///< The band, in zigzag order.
  unsigned last;
  unsigned low_bit;  ///< The lowest that it codes.
  unsigned blocks;
  unsigned interval_blocks;  ///< Between restarts; all of them if there is none.
  unsigned first_interval;   ///< Among those of all the scans.

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned intervals() const {
    return (blocks + interval_blocks - 1) / interval_blocks;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint64_t band() const {
    return ~std::uint64_t{0} >> (block_samples - 1 - last) >> first << first;
  }
};

/// Of a progressive file.
struct InputScan : Scan {
  unsigned start;  ///< Of its bytes in Input::stuffed.
  unsigned end;
  TableSpec tables[most_components];  ///< By component.
};

/// An *item* is one block in one scan. Items are numbered through all the scans.
struct OutputScan : Scan {
  unsigned first_item;
  unsigned table;  ///< A DC scan has the next one too, for chroma.
};

/// What the standard's frame header says.
struct Frame {
  unsigned component_count;
  unsigned slots;
  unsigned units_across;
  unsigned units;
  Component components[most_components];

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned block_count() const { return units * slots; }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned intervals(unsigned interval) const {
    return (units + interval - 1) / interval;
  }
  /// A tile is whole units, so a few of its threads have no block.
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned tile_units() const { return tile_blocks / slots; }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned tiles() const { return intervals(tile_units()); }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned component_of(unsigned slot) const {
    return (slot >= components[1].first_slot ? 1U : 0U) +
           (slot >= components[2].first_slot ? 1U : 0U);
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned block_at(const Scan& scan, unsigned index) const {
    if (scan.slot_count > 1)
      return index / scan.slot_count * slots + scan.slots[index % scan.slot_count];
    const Component& own = components[scan.component];
    const unsigned x = index % own.columns();
    const unsigned y = index / own.columns();
    return (y / own.down * units_across + x / own.across) * slots + own.first_slot +
           y % own.down * own.across + x % own.across;
  }
};

/// The stretches of a sequential scan that one team takes, as a *part* of it.
constexpr unsigned part_stretches = 512;

/// What one launch leaves the next of a stretch, in a scan of several parts.
struct Stretch {
  static constexpr unsigned past_end = ~0U;

  huffman::Chain chain;
  unsigned exit;
  unsigned blocks;  ///< How many end in it; once the parts are joined, how many end before it.
};

/// For the decoding stages.
struct Input {
  ByteStream stuffed;  ///< The scans, as they are in the file.
  /// The units after which Frame's DC sums start again: a sequential scan's restart interval.
  unsigned old_interval;
  std::uint16_t old_steps[most_components][block_samples];  ///< Of quantisation, row by row.

  // Of a sequential file.
  TableSpec dc_tables[most_components];
  TableSpec ac_tables[most_components];
  unsigned table_period;  ///< After how many slots those repeat.
  unsigned parts;
  Stretch* stretches;

  // Of a progressive file.
  const InputScan* old_scans;
  unsigned old_scan_count;
};

/// For the encoding stages.
struct Output {
  unsigned new_interval;  ///< The units between restarts; all of them if there is none.
  std::uint16_t new_steps[most_components][block_samples];
  OutputScan new_scans[most_output_scans];
  unsigned new_scan_count;
  unsigned items;
  unsigned new_intervals;      ///< Of all the scans.
  std::uint8_t* item_endings;  ///< Of a progressive file: an Ending for each item.

  bool optimises;  ///< It builds `tables` for itself.
  unsigned table_count;
  TableSpec* tables;
  unsigned* symbol_counts;  ///< Zeros, if it optimises.
  unsigned* codes;  ///< A symbol's bits, in the order of writing, times 32, plus their number.

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned scan_of_interval(unsigned interval) const {
    unsigned scan = new_scan_count - 1;
    while (new_scans[scan].first_interval > interval) --scan;
    return scan;
  }
};

/// A pass that only decodes has no Output, and one that only encodes no Input.
struct ImageTask : Frame, Input, Output {
  pixel::Surface surface;   ///< In those two.
  kernels::ImageTone tone;  ///< In a fused pass.

  unsigned capacity;        ///< Of `bits`, in bytes.
  std::uint8_t* bits;       ///< The scans without stuffing; then the planes; then the new scans.
  Block* blocks;            ///< The old coefficients; then the new; at last, the stuffed result.
  unsigned* block_numbers;  ///< Each block's DC sum; then each item's bit position, and the end.
  unsigned* interval_ends;  ///< The byte of `bits` at which each restart interval ends.
};

enum class Verdict : unsigned { sound, irregular, slow_to_decode, out_of_range, too_long };

/// All zeros at the start.
struct ImageOutcome {
  unsigned verdict;  ///< A Verdict. Unless it is `sound`, the file is for the CPU to judge.
  kernels::ToneEffect effect;
  unsigned stray_bytes;  ///< After the last block of a sequential scan.
  unsigned rough_size;   ///< No less than the new scans' bits, over 256.
  /// Where each new scan ends in the result. Two bytes that mean nothing lie before the next.
  unsigned scan_ends[most_output_scans];
};

/// The blocks of one image that one team takes.
struct Tile {
  const ImageTask& task;
  ImageOutcome& outcome;
  unsigned first_unit;
  unsigned units;
};

struct Wave {
  static constexpr const char* codec = "jpeg";

  const ImageTask* tasks;
  ImageOutcome* outcomes;
  const unsigned* first_tiles;  ///< Of each image.
  unsigned images;
  unsigned tiles;
  unsigned most_parts;  ///< Of any of its images that are to be decoded.
  bool is_progressive;  ///< All of its images are, or none.
  bool any_optimises;
  kernels::Phase pass;

  [[nodiscard]] CUDAKIT_HOST_DEVICE Tile tile(unsigned number) const {
    const unsigned image =
        count_leading(images, [&](unsigned k) { return first_tiles[k] <= number; }) - 1;
    const ImageTask& task = tasks[image];
    const unsigned first = (number - first_tiles[image]) * task.tile_units();
    return {task, outcomes[image], first, lesser(task.tile_units(), task.units - first)};
  }
};

}  // namespace cudakit::jpeg
