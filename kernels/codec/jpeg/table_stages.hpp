// The output's Huffman codes: the host's tables or, if it asks, the best for the image's symbols.
#pragma once

#include "codec/huffman/code_builder.hpp"
#include "codec/jpeg/symbols.hpp"

namespace cudakit::jpeg {

/// A team for each tile adds its symbols to the image's counts.
template <class Coding>
class CountStage {
 public:
  static constexpr const char* name = "count";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = tile_blocks;
  static constexpr unsigned resident = 8;
  static unsigned teams(const Wave& wave) {
    return wave.any_optimises && wave.is_progressive == Coding::is_progressive ? wave.tiles : 0;
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned number) {
    const Tile tile = wave.tile(number);
    const ImageTask& task = tile.task;
    if (tile.outcome.verdict != 0 || !task.optimises) return;
    team.range(Coding::tables * symbol_count, [&](unsigned k) { counts_[k] = 0; });
    team.range(tile.units * task.slots, [&](unsigned k) {
      Coding::for_each_item(task, tile.first_unit * task.slots + k,
                            [&](const OutputScan& /*scan*/, unsigned /*index*/, auto emit_all) {
                              emit_all(
                                  [&](unsigned table, unsigned symbol, huffman::Bits /*value*/) {
                                    atomic_add(counts_[table * symbol_count + symbol], 1);
                                  },
                                  [](huffman::Bits /*bits*/) {});
                            });
    });
    team.range(Coding::tables * symbol_count, [&](unsigned k) {
      if (counts_[k] != 0) atomic_add(task.symbol_counts[k], counts_[k]);
    });
  }

 private:
  unsigned counts_[Coding::tables * symbol_count];
};

/// A team for each table of each image.
class CodesStage {
 public:
  static constexpr const char* name = "codes";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = symbol_count + warp_threads;
  static constexpr unsigned resident = 4;
  static unsigned teams(const Wave& wave) {
    return wave.images * (wave.is_progressive ? progressive_tables : sequential_tables);
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned number) {
    const ImageTask& task = wave.tasks[number % wave.images];
    const unsigned table = number / wave.images;
    if (wave.outcomes[number % wave.images].verdict != 0 || table >= task.table_count) return;
    TableSpec& spec = task.tables[table];
    if (task.optimises) optimise(team, task.symbol_counts + table * symbol_count, spec);
    team.range(symbol_count, [&](unsigned rank) {
      // The codes of each length are consecutive numbers, after twice the last of the length
      // before.
      for (unsigned length = 1, code = 0, left = rank; length <= longest_code; ++length) {
        const unsigned count = spec.counts[length - 1];
        if (left < count) {
          task.codes[table * symbol_count + spec.symbols[rank]] =
              huffman::reverse_bits(code + left, length) << 5 | length;
          return;
        }
        left -= count;
        code = (code + count) * 2;
      }
    });
  }

 private:
  /// No code may be all ones. So a made-up symbol 0, rarer than any other, takes the last code.
  template <class Team>
  CUDAKIT_HOST_DEVICE void optimise(const Team& team, const unsigned* counts, TableSpec& spec) {
    team.range(symbol_count + 1, [&](unsigned k) { counts_[k] = k == 0 ? 1 : counts[k - 1]; });
    builder_.build(team, counts_);
    team.each([&](unsigned symbol) {
      const unsigned own = symbol < symbol_count ? builder_.length(symbol + 1) : 0;
      unsigned rank = 0;
      unsigned of_length = 0;  // Of the length that this thread's number stands for.
      for (unsigned other = 0; other < symbol_count; ++other) {
        const unsigned length = builder_.length(other + 1);
        rank += length != 0 && (length < own || (length == own && other < symbol)) ? 1 : 0;
        of_length += length == symbol + 1 ? 1 : 0;
      }
      if (own != 0) spec.symbols[rank] = static_cast<std::uint8_t>(symbol);
      if (symbol < longest_code) spec.counts[symbol] = static_cast<std::uint8_t>(of_length);
    });
  }

  unsigned counts_[symbol_count + 1];
  huffman::CodeBuilder<symbol_count + 1, longest_code> builder_;
};

}  // namespace cudakit::jpeg
