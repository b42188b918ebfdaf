// The symbols that code one block of the output.
#pragma once

#include "codec/huffman/bit_writer.hpp"
#include "codec/huffman/bits.hpp"
#include "codec/jpeg/wave.hpp"

namespace cudakit::jpeg {

/// The DC of the component's block before, or 0 after a restart.
CUDAKIT_HOST_DEVICE inline int predicted_dc(const ImageTask& task, unsigned block) {
  const unsigned slot = block % task.slots;
  const Component& component = task.components[task.component_of(slot)];
  if (slot > component.first_slot) return task.blocks[block - 1].groups[0][0];
  if (block / task.slots % task.new_interval == 0) return 0;
  return task.blocks[block - task.slots + component.slots() - 1].groups[0][0];
}

/// Calls emit(table, symbol, the bits that follow its code) for each in turn.
template <class Emit>
CUDAKIT_HOST_DEVICE void for_each_symbol(const ImageTask& task, unsigned block, Emit emit) {
  const auto emit_value = [&](unsigned table, unsigned run, int value) {
    const auto magnitude = static_cast<unsigned>(value < 0 ? -value : value);
    const unsigned size = highest_bit(magnitude) + 1;
    const unsigned bits = huffman::low_bits(value < 0 ? ~magnitude : magnitude, size);
    emit(table, run << 4 | size, huffman::Bits{huffman::reverse_bits(bits, size), size});
  };
  const unsigned dc_table = task.component_of(block % task.slots) == 0 ? 0 : 2;
  const Block& coefficients = task.blocks[block];
  Block::Group group = coefficients.groups[0];
  const int difference = group[0] - predicted_dc(task, block);
  difference == 0 ? emit(dc_table, 0U, huffman::Bits{}) : emit_value(dc_table, 0, difference);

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
        emit_value(dc_table + 1, run, group[k]);
        next = 8 * g + k + 1;
      }
    }
    group = ahead;
  }
  if (next < block_samples) emit(dc_table + 1, end_of_block, huffman::Bits{});
}

/// Calls put(bits) with each symbol's code and value.
template <class Put>
CUDAKIT_HOST_DEVICE void code_block(const ImageTask& task, unsigned block, Put put) {
  const unsigned* const codes = task.codes;
  for_each_symbol(task, block, [&](unsigned table, unsigned symbol, huffman::Bits value) {
    const unsigned code = codes[table * symbol_count + symbol];
    put(huffman::Bits{code >> 5 | value.value << code % 32, code % 32 + value.count});
  });
}

}  // namespace cudakit::jpeg
