// A thread block of any size as a pixel stage's team. core_team.hpp says what each step does.
#pragma once

#include "pixel/tile.hpp"
#include "pixel/tone_table.hpp"

namespace cudakit::pixel {

struct TileBlock {
  static constexpr bool is_block = true;

  template <int Width, class Step>
  __device__ void area(int width, int height, Step step) const {
    visit<Width>(width, height, step);
    __syncthreads();
  }

  template <int Width, int Slots, class... Steps>
  __device__ void tally(int width, int height, kernels::ToneEffect* effect, Steps... steps) const {
    unsigned marks = 0;
    visit<Width>(width, height, [&](int x, int y) {
      float slots[Slots];
      ((marks += steps(x, y, slots)), ...);
    });
    if (marks % changed_mark != 0) atomicAdd(&effect->clipped, marks % changed_mark);
    if (__syncthreads_or(marks >= changed_mark) != 0 && threadIdx.x == 0) effect->changed = 1;
  }

  template <int Width, class TermsOf, class Start, class Term, class Store>
  __device__ void sums(int width, int height, TermsOf terms, Start start, Term term,
                       Store store) const {
    for (unsigned i = threadIdx.x; i < static_cast<unsigned>(width * height); i += blockDim.x) {
      const int x = i % width;
      const int y = i / width;
      const Terms range = terms(y);
      float sum = start(x, y);
      for (int k = range.first; k < range.end; ++k) sum += term(x, y, k);
      store(x, y, sum);
    }
    __syncthreads();
  }

 private:
  /// Neighbouring threads take neighbouring pixels. Dividing by a constant is a multiplication.
  template <unsigned Width, class Step>
  __device__ static void visit(int width, int height, Step step) {
    for (unsigned i = threadIdx.x; i < Width * height; i += blockDim.x) {
      if (static_cast<int>(i % Width) < width) step(i % Width, i / Width);
    }
  }
};

}  // namespace cudakit::pixel
