// The records that the host leaves for the JPEG stages, and gets back. A unit is what the standard
// calls an MCU: the blocks of all components that cover one small rectangle. A block's slot is its
// place in its unit, and blocks are numbered in the order in which they are coded.
#pragma once

#include "block/byte_stream.hpp"
#include "codec/stages.hpp"
#include "codec/tone/tone.hpp"

namespace cudakit::jpeg {

constexpr unsigned block_side = 8;
constexpr unsigned block_samples = block_side * block_side;
constexpr unsigned most_components = 3;
constexpr unsigned most_slots = 10;
constexpr unsigned longest_code = 16;
constexpr unsigned symbol_count = 256;
/// An AC symbol is a run of zeros times 16, plus the size in bits of the value after them.
constexpr unsigned end_of_block = 0x00;
constexpr unsigned sixteen_zeros = 0xf0;
/// The output has a DC and an AC table for luma, and the same for chroma.
constexpr unsigned output_tables = 4;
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
  TableSpec dc_table;  ///< The input's.
  TableSpec ac_table;
  std::uint16_t old_steps[block_samples];  ///< Of quantisation, row by row.
  std::uint16_t new_steps[block_samples];

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned slots() const { return across * down; }
};

struct ImageTask {
  unsigned component_count;
  unsigned slots;
  unsigned units_across;
  unsigned units;
  unsigned old_interval;  ///< The units between restarts; all of them if there is none.
  unsigned new_interval;
  unsigned table_period;  ///< After how many slots the input's Huffman tables repeat.
  unsigned capacity;      ///< Of `bits`, in bytes.
  bool optimises;         ///< It builds `tables` for itself.
  kernels::ImageTone tone;
  Component components[most_components];

  ByteStream stuffed;       ///< The scan, as it is in the file.
  std::uint8_t* bits;       ///< That without stuffing; then the planes; then the new scan likewise.
  Block* blocks;            ///< The old coefficients; then the new; at last, the stuffed result.
  unsigned* block_numbers;  ///< One for each block and one more: DC sums, then bit positions.
  unsigned* interval_ends;  ///< The byte of `bits` at which each restart interval ends.

  // For each of the output's tables.
  TableSpec* tables;
  unsigned* symbol_counts;  ///< Zeros, if it optimises.
  unsigned* codes;  ///< A symbol's bits, in the order of writing, times 32, plus their number.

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
};

enum class Verdict : unsigned { sound, irregular, slow_to_decode, out_of_range, too_long };

/// All zeros at the start.
struct ImageOutcome {
  unsigned verdict;  ///< A Verdict. Unless it is `sound`, the file is for the CPU to judge.
  kernels::ToneEffect effect;
  unsigned rough_size;  ///< No less than the new scan's bits, over 256.
  unsigned size;        ///< Of the new scan, stuffed.

  [[nodiscard]] bool is_sound() const { return verdict == 0; }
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
  bool any_optimises;
  kernels::Phase pass;
  unsigned* histograms;  ///< Of each image, in a first pass. Zeros at the start.

  [[nodiscard]] CUDAKIT_HOST_DEVICE Tile tile(unsigned number) const {
    const unsigned image =
        count_leading(images, [&](unsigned k) { return first_tiles[k] <= number; }) - 1;
    const ImageTask& task = tasks[image];
    const unsigned first = (number - first_tiles[image]) * task.tile_units();
    return {task, outcomes[image], first, lesser(task.tile_units(), task.units - first)};
  }
};

}  // namespace cudakit::jpeg
