// Stage 2: a team for each image undoes the filters, and brightens the pixels on their way out.
// A byte needs those to its left and above, so each thread takes a row, one chunk behind the thread
// above it: the work moves through the image as a diagonal front.
#pragma once

#include "codec/png/filter.hpp"
#include "codec/png/wave.hpp"

namespace cudakit::png {

class UnfilterStage {
 public:
  static constexpr const char* name = "unfilter";
  static constexpr kernels::Phase phase = kernels::decoding;
  static constexpr unsigned threads = 256;
  static constexpr unsigned resident = 2;
  static unsigned teams(const Wave& wave) { return wave.images; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned image) {
    const ImageTask task = wave.tasks[image];
    if (wave.outcomes[image].declined != 0) return;
    const bool unknown_filter = team.any([&](unsigned thread) {
      bool found = false;
      for (unsigned y = thread; y < task.height; y += threads)
        found |= task.filtered[y * (task.row_bytes + 1)] >= filter_count;
      return found;
    });
    typename Team::template Private<RowState> states{};
    const unsigned chunks = task.pitch / chunk_bytes;
    for (unsigned band = 0; band < task.height && !unknown_filter; band += threads) {
      const unsigned rows = lesser(threads, task.height - band);
      for (unsigned step = 0; step < rows + chunks - 1; ++step) {
        team.each([&](unsigned thread) {
          if (thread < rows && step - thread < chunks)
            advance(task, band + thread, step - thread, states[thread]);
        });
      }
    }
    const kernels::ToneEffect effect{
        team.sum([&](unsigned thread) { return states[thread].effect.clipped; }),
        team.any([&](unsigned thread) { return states[thread].effect.changed != 0; }) ? 1U : 0U};
    team.alone([&] {
      wave.outcomes[image].declined = unknown_filter ? 1 : 0;
      wave.outcomes[image].effect = effect;
    });
  }

 private:
  struct RowState {
    std::uint64_t left;  ///< The last eight bytes of the chunk before.
    std::uint64_t corner;
    Filter filter;
    kernels::ToneEffect effect;
  };

  CUDAKIT_HOST_DEVICE static RowChunk* chunks_of(const ImageTask& task, unsigned row) {
    return reinterpret_cast<RowChunk*>(task.pixels + std::size_t{row} * task.pitch);
  }

  CUDAKIT_HOST_DEVICE static RowChunk toned(const ImageTask& task, const RowChunk& raw,
                                            unsigned chunk, kernels::ToneEffect& effect) {
    const unsigned valid = task.row_bytes - chunk * chunk_bytes;
    return task.sample_bytes == 1
               ? pixel::toned<std::uint8_t>(raw, task.channels, valid, task.tone, effect)
               : pixel::toned<std::uint16_t>(raw, task.channels, valid, task.tone, effect);
  }

  CUDAKIT_HOST_DEVICE void advance(const ImageTask& task, unsigned y, unsigned chunk,
                                   RowState& state) {
    const unsigned thread = y % threads;
    const unsigned row = y * (task.row_bytes + 1);
    if (chunk == 0) state = {0, 0, static_cast<Filter>(task.filtered[row]), state.effect};
    RowChunk in;
    for (unsigned k = 0; k < RowChunk::size; ++k)
      in.words[k] = task.filtered_stream().peek(8 * (row + 1 + chunk * chunk_bytes + 8 * k));

    RowChunk above{};
    if (y > 0)
      above = thread == 0 ? chunks_of(task, task.height)[chunk] : passed_[chunk % 2][thread - 1];
    const RowChunk raw = unfilter(task.pixel_bytes(), in, above, state);
    state.left = raw.words[RowChunk::size - 1];
    state.corner = above.words[RowChunk::size - 1];
    (thread == threads - 1 ? chunks_of(task, task.height)[chunk] : passed_[chunk % 2][thread]) =
        raw;

    chunks_of(task, y)[chunk] =
        task.tone.table == nullptr ? raw : toned(task, raw, chunk, state.effect);
  }

  CUDAKIT_HOST_DEVICE static RowChunk unfilter(unsigned pixel_bytes, const RowChunk& in,
                                               const RowChunk& above, const RowState& state) {
    switch (pixel_bytes) {
      case 1: return unfilter<1>(in, above, state);
      case 2: return unfilter<2>(in, above, state);
      case 3: return unfilter<3>(in, above, state);
      case 4: return unfilter<4>(in, above, state);
      case 6: return unfilter<6>(in, above, state);
      default: return unfilter<8>(in, above, state);
    }
  }

  template <unsigned Back>
  CUDAKIT_HOST_DEVICE static RowChunk unfilter(const RowChunk& in, const RowChunk& above,
                                               const RowState& state) {
    RowChunk raw{};
    int recent[Back];  // The pixel to the left.
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < Back; ++k) recent[k] = pixel::byte_of(state.left, 8 - Back + k);
    CUDAKIT_UNROLL
    for (unsigned i = 0; i < chunk_bytes; ++i) {
      const int corner = i < Back ? pixel::byte_of(state.corner, (8 - Back + i) % 8)
                                  : above[(i + chunk_bytes - Back) % chunk_bytes];
      int& left = recent[i % Back];
      left = (in[i] + predict(state.filter, {left, above[i], corner})) & 0xff;
      raw.put(i, static_cast<unsigned>(left));
    }
    return raw;
  }

  /// What each row last made, for the row below. Odd and even chunks take turns, so that one can be
  /// read while the next is written.
  RowChunk passed_[2][threads];
};

}  // namespace cudakit::png
