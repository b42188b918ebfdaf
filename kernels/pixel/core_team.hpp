// One core as a pixel stage's team. block_team.cuh has the same three steps for a thread block,
// where each ends in a barrier.
#pragma once

#include "pixel/tile.hpp"
#include "pixel/tone_table.hpp"

#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define CUDAKIT_INDEPENDENT _Pragma("GCC ivdep")
#else
#define CUDAKIT_INDEPENDENT
#endif

namespace cudakit::pixel {

/// One pixel's column of an array that has a row for each slot.
template <int Width>
struct SlotsOf {
  float (*rows)[Width];
  int x;

  float& operator[](int slot) const { return rows[slot][x]; }
};

/// A step must capture by value, or its stores could change what it reads, and no loop would
/// become SIMD.
struct CoreTeam {
  static constexpr bool is_block = false;

  /// step(x, y) over a rectangle that is at most `Width` wide, in no particular order.
  template <int Width, class Step>
  void area(int width, int height, Step step) const {
    for (int y = 0; y < height; ++y) {
      CUDAKIT_INDEPENDENT
      for (int x = 0; x < width; ++x) step(x, y);
    }
  }

  /// Takes each pixel through several steps, which pass on `Slots` floats: step(x, y, slots). Adds
  /// the marks that the steps return to `effect`. A look-up in a table belongs in a step of its
  /// own, since it can keep the arithmetic beside it from becoming SIMD.
  template <int Width, int Slots, class... Steps>
  void tally(int width, int height, kernels::ToneEffect* effect, Steps... steps) const {
    float slots[Slots][Width];
    for (int y = 0; y < height; ++y) {
      unsigned marks = 0;
      const auto take_row = [&](auto step) {
        CUDAKIT_INDEPENDENT
        for (int x = 0; x < width; ++x) marks += step(x, y, SlotsOf<Width>{slots, x});
      };
      (take_row(steps), ...);
      effect->clipped += marks % changed_mark;
      effect->changed |= marks / changed_mark;
    }
  }

  /// For each x and y of a rectangle: store(x, y, sum), where the sum begins as start(x, y) and
  /// takes term(x, y, k) for each k of terms(y), in order.
  template <int Width, class TermsOf, class Start, class Term, class Store>
  void sums(int width, int height, TermsOf terms, Start start, Term term, Store store) const {
    float sum[Width];
    for (int y = 0; y < height; ++y) {
      const auto [first, end] = terms(y);
      for (int x = 0; x < width; ++x) sum[x] = start(x, y);
      for (int k = first; k < end; ++k) {
        CUDAKIT_INDEPENDENT
        for (int x = 0; x < width; ++x) sum[x] += term(x, y, k);
      }
      for (int x = 0; x < width; ++x) store(x, y, sum[x]);
    }
  }
};

}  // namespace cudakit::pixel
