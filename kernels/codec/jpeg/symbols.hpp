// The symbols that code a block in a sequential scan, and what all scans share.
#pragma once

#include "codec/huffman/bit_writer.hpp"
#include "codec/huffman/bits.hpp"
#include "codec/jpeg/wave.hpp"

namespace cudakit::jpeg {

/// The number in the `size` bits after a code. The top bit comes first; if it is 0, the number is
/// negative.
CUDAKIT_HOST_DEVICE inline int value_of(std::uint64_t bits, unsigned size) {
  const auto number = static_cast<int>(huffman::reverse_bits(huffman::low_bits(bits, size), size));
  return (bits & 1) == 0 ? number - ((1 << size) - 1) : number;
}

/// Calls emit(table, symbol, the bits that follow its code). `value` is not zero.
template <class Emit>
CUDAKIT_HOST_DEVICE void emit_value(Emit& emit, unsigned table, unsigned run, int value) {
  const auto magnitude = static_cast<unsigned>(value < 0 ? -value : value);
  const unsigned size = highest_bit(magnitude) + 1;
  const unsigned bits = huffman::low_bits(value < 0 ? ~magnitude : magnitude, size);
  emit(table, run << 4 | size, huffman::Bits{huffman::reverse_bits(bits, size), size});
}

/// The DC of the component's block before, or 0 after a restart.
CUDAKIT_HOST_DEVICE inline int predicted_dc(const ImageTask& task, unsigned block) {
  const unsigned slot = block % task.slots;
  const Component& component = task.components[task.component_of(slot)];
  if (slot > component.first_slot) return task.blocks[block - 1].groups[0][0];
  if (block / task.slots % task.new_interval == 0) return 0;
  return task.blocks[block - task.slots + component.slots() - 1].groups[0][0];
}

template <class Emit>
CUDAKIT_HOST_DEVICE void emit_sequential(const ImageTask& task, unsigned block, Emit& emit) {
  const unsigned dc_table = task.component_of(block % task.slots) == 0 ? 0 : 2;
  const Block& coefficients = task.blocks[block];
  Block::Group group = coefficients.groups[0];
  const int difference = group[0] - predicted_dc(task, block);
  difference == 0 ? emit(dc_table, 0U, huffman::Bits{}) : emit_value(emit, dc_table, 0, difference);

  group.pairs[0] &= 0xffff0000;
  unsigned next = 1;  // The first coefficient that has not been coded.
  for (unsigned g = 0; g < block_samples / 8; ++g) {
    const Block::Group ahead = coefficients.groups[lesser(g + 1, 7)];
    if (!group.is_empty()) {
      CUDAKIT_UNROLL
      for (unsigned k = 0; k < 8; ++k) {
        if (group[k] == 0) continue;
        unsigned run = 8 * g + k - next;
        for (; run >= 16; run -= 16) emit(dc_table + 1, sixteen_zeros, huffman::Bits{});
        emit_value(emit, dc_table + 1, run, group[k]);
        next = 8 * g + k + 1;
      }
    }
    group = ahead;
  }
  if (next < block_samples) emit(dc_table + 1, end_of_block, huffman::Bits{});
}

/// How the encoding stages get at a block's symbols.
struct SequentialCoding {
  static constexpr bool is_progressive = false;
  static constexpr unsigned tables = sequential_tables;

  /// Calls visit(scan, the block's index in it, emit_all) for each scan that has the block.
  /// emit_all(emit, put) calls `emit` with each symbol, and put(bits) with bits that have no code.
  template <class Visit>
  CUDAKIT_HOST_DEVICE static void for_each_item(const ImageTask& task, unsigned block,
                                                Visit visit) {
    visit(task.new_scans[0], block,
          [&](auto emit, auto /*put*/) { emit_sequential(task, block, emit); });
  }
};

}  // namespace cudakit::jpeg
