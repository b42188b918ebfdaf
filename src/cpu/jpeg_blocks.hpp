// How the cores' JPEG codec keeps coefficients between its Huffman coding and its transforms.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "codec/jpeg/dct.hpp"

namespace cudakit::cpu {

/// A few units of one row, which fit the first-level cache. The blocks lie in tiles of four side by
/// side, as their samples do, so a vector takes the same row of several blocks.
struct UnitRun {
  static constexpr unsigned units = 16;
  static constexpr unsigned tile_blocks = 4;
  static constexpr unsigned pitch = tile_blocks * jpeg::block_side;

  /// From a block's corner, in zigzag order. Whatever lies past the end is the last coefficient.
  static constexpr auto places = [] {
    std::array<std::uint8_t, 256> all{};
    for (unsigned k = 0; k < all.size(); ++k) {
      const unsigned at = jpeg::unzigzag(std::min(k, jpeg::block_samples - 1));
      all[k] = static_cast<std::uint8_t>(at / jpeg::block_side * pitch + at % jpeg::block_side);
    }
    return all;
  }();

  struct Slot {
    unsigned component;
    unsigned x;  ///< In blocks, within the unit.
    unsigned y;
    unsigned across;
    unsigned first_block;

    [[nodiscard]] unsigned block_in(unsigned unit) const { return first_block + unit * across; }
  };

  explicit UnitRun(const jpeg::Frame& frame) : slot_count_(frame.slots) {
    for (unsigned slot = 0; slot < frame.slots; ++slot) {
      const unsigned c = frame.component_of(slot);
      const unsigned across = frame.components[c].across;
      const unsigned own = slot - frame.components[c].first_slot;
      slots_[slot] = {c, own % across, own / across, across,
                      units * (slot - own % across) + own % across};
    }
  }

  [[nodiscard]] std::span<const Slot> slots() const { return std::span(slots_).first(slot_count_); }
  std::int16_t* block(unsigned number) {
    return coefficients + number / tile_blocks * tile_blocks * jpeg::block_samples +
           number % tile_blocks * jpeg::block_side;
  }

  alignas(64) std::int16_t coefficients[units * jpeg::most_slots * jpeg::block_samples];

 private:
  std::array<Slot, jpeg::most_slots> slots_{};
  unsigned slot_count_;
};

}  // namespace cudakit::cpu
