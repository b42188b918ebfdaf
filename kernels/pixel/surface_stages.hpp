// The two passes over a surface that need no neighbours and no colour: counting, and a tone table.
#pragma once

#include "pixel/wave.hpp"

namespace cudakit::pixel {

/// A team counts its tile in shared memory, and adds that to the image's counters once.
class HistogramStage {
 public:
  static constexpr const char* name = "histogram";
  static constexpr kernels::Phase phase = kernels::measuring;
  static constexpr unsigned threads = 256;
  static constexpr unsigned resident = 6;
  static unsigned teams(const Wave& wave) { return wave.tiles; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned number) {
    const Share tile = wave.tile(number);
    team.range(histogram_counters, [&](unsigned k) { counters_[k] = 0; });
    with_channels(tile.task.surface.shape.channels, [&](auto channels) {
      team.range(tile.count, [&](unsigned k) {
        count<decltype(channels)::value>(tile.chunk(k), tile.valid_bytes(k));
      });
    });
    unsigned* of_image = wave.histograms + tile.image * histogram_counters;
    team.range(histogram_counters, [&](unsigned k) {
      if (counters_[k] != 0) atomic_add(of_image[k], counters_[k]);
    });
  }

 private:
  template <unsigned Channels>
  CUDAKIT_HOST_DEVICE void count(RowChunk chunk, unsigned valid) {
    CUDAKIT_UNROLL
    for (unsigned i = 0; i < chunk_bytes; i += Channels) {
      if (i >= valid || (has_alpha(Channels) && chunk[i + Channels - 1] == 0)) continue;
      CUDAKIT_UNROLL
      for (unsigned c = 0; c < colour_channels(Channels); ++c)
        atomic_add(counters_[256 * c + static_cast<unsigned>(chunk[i + c])], 1);
    }
  }

  unsigned counters_[histogram_counters];
};

/// Applies each image's table. It also looks for transparency, which not every encoder can keep.
class ToneStage {
 public:
  static constexpr const char* name = "tone";
  static constexpr kernels::Phase phase = kernels::adjusting;
  static constexpr unsigned threads = 256;
  static constexpr unsigned resident = 6;
  static unsigned teams(const Wave& wave) { return wave.tiles; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned number) {
    const Share tile = wave.tile(number);
    const unsigned channels = tile.task.surface.shape.channels;
    ImageOutcome& outcome = wave.outcomes[tile.image];
    typename Team::template Private<kernels::ToneEffect> effects{};
    const bool has_transparency = team.any([&](unsigned thread) {
      bool found = false;
      for (unsigned k = thread; k < tile.count; k += threads) {
        const RowChunk raw = tile.chunk(k);
        const unsigned valid = tile.valid_bytes(k);
        tile.chunk(k) = toned<std::uint8_t>(raw, channels, valid, tile.task.tone, effects[thread]);
        found |= has_alpha(channels) && !is_opaque(raw, channels, valid);
      }
      return found;
    });
    kernels::add_effects(team, effects, outcome.effect);
    if (has_transparency) team.alone([&] { atomic_or(outcome.has_transparency, 1); });
  }

 private:
  CUDAKIT_HOST_DEVICE static bool is_opaque(const RowChunk& chunk, unsigned channels,
                                            unsigned valid) {
    bool opaque = true;
    CUDAKIT_UNROLL
    for (unsigned i = 1; i < chunk_bytes; i += 2)
      opaque &= i >= valid || !is_alpha(i, channels) || chunk[i] == 255;
    return opaque;
  }
};

using SurfaceStages = kernels::StageList<HistogramStage, ToneStage>;

}  // namespace cudakit::pixel
