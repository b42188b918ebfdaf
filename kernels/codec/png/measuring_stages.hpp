// For images of 8 bits whose tone is chosen between two passes. The team of each of an image's
// pieces takes that share of its chunks.
#pragma once

#include "codec/png/row_chunk.hpp"
#include "codec/tone/team_histogram.hpp"

namespace cudakit::png {

struct ChunkShare {
  unsigned image;
  ImageTask task;
  unsigned across;  ///< The chunks in a row.
  unsigned first;
  unsigned count;

  CUDAKIT_HOST_DEVICE ChunkShare(const Wave& wave, unsigned piece)
      : image(wave.image_of(piece, &ImageTask::first_piece)),
        task(wave.tasks[image]),
        across(task.pitch / chunk_bytes),
        first(start_of(piece)),
        count(start_of(piece + 1) - first) {}

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned start_of(unsigned piece) const {
    return static_cast<unsigned>(std::uint64_t{across} * task.height * (piece - task.first_piece) /
                                 task.pieces());
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE RowChunk& chunk(unsigned k) const {
    return chunks_of(task, 0)[first + k];
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned number_in_row(unsigned k) const {
    return (first + k) % across;
  }
};

class HistogramStage {
 public:
  static constexpr const char* name = "histogram";
  static constexpr kernels::Phase phase = kernels::measuring;
  static constexpr unsigned threads = 256;
  static constexpr unsigned resident = 6;
  static unsigned teams(const Wave& wave) { return wave.pieces; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned piece) {
    const ChunkShare share(wave, piece);
    if (wave.outcomes[share.image].declined != 0) return;
    unsigned* of_image = wave.histograms + share.image * kernels::histogram_counters;
    with_channels(share.task.channels, [&](auto channels) {
      histogram_.add_to(of_image, team, share.count, [&](unsigned k) {
        count<decltype(channels)::value>(
            share.chunk(k), share.task.row_bytes - share.number_in_row(k) * chunk_bytes);
      });
    });
  }

 private:
  template <unsigned Channels>
  CUDAKIT_HOST_DEVICE void count(RowChunk chunk, unsigned valid) {
    CUDAKIT_UNROLL
    for (unsigned i = 0; i < chunk_bytes; i += Channels) {
      if (i >= valid || (has_alpha(Channels) && chunk[i + Channels - 1] == 0)) continue;
      CUDAKIT_UNROLL
      for (unsigned c = 0; c < colour_channels(Channels); ++c) histogram_.count(c, chunk[i + c]);
    }
  }

  kernels::TeamHistogram histogram_;
};

class ToneStage {
 public:
  static constexpr const char* name = "tone";
  static constexpr kernels::Phase phase = kernels::toning_apart;
  static constexpr unsigned threads = 256;
  static constexpr unsigned resident = 6;
  static unsigned teams(const Wave& wave) { return wave.pieces; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned piece) {
    const ChunkShare share(wave, piece);
    ImageOutcome& outcome = wave.outcomes[share.image];
    if (outcome.declined != 0) return;
    typename Team::template Private<kernels::ToneEffect> effects{};
    team.each([&](unsigned thread) {
      for (unsigned k = thread; k < share.count; k += threads) {
        const RowChunk raw = share.chunk(k);
        share.chunk(k) = toned(share.task, raw, share.number_in_row(k), effects[thread]);
      }
    });
    kernels::add_effects(team, effects, outcome.effect);
  }
};

}  // namespace cudakit::png
