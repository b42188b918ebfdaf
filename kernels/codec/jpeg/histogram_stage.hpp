// Counts the values that the planes would give as RGB. The team of a tile takes that share of the
// image's squares, row by row, so that neighbouring threads read neighbouring samples.
#pragma once

#include "codec/jpeg/colour.hpp"
#include "codec/tone/team_histogram.hpp"

namespace cudakit::jpeg {

class HistogramStage {
 public:
  static constexpr const char* name = "histogram";
  static constexpr kernels::Phase phase = kernels::measuring;
  static constexpr unsigned threads = 128;
  static constexpr unsigned resident = 12;
  static unsigned teams(const Wave& wave) { return wave.tiles; }

  template <class Team>
  CUDAKIT_HOST_DEVICE void run(const Team& team, const Wave& wave, unsigned number) {
    const Tile tile = wave.tile(number);
    if (tile.outcome.verdict != 0) return;
    unsigned* of_image = wave.histograms + (&tile.task - wave.tasks) * kernels::histogram_counters;
    with_sampling(tile.task, [&](auto sampling) { count_share(team, tile, sampling, of_image); });
  }

 private:
  template <class Team, unsigned Channels, unsigned Across, unsigned Down>
  CUDAKIT_HOST_DEVICE void count_share(const Team& team, const Tile& tile,
                                       Sampling<Channels, Across, Down> /*sampling*/,
                                       unsigned* of_image) {
    Plane planes[Channels];
    CUDAKIT_UNROLL
    for (unsigned c = 0; c < Channels; ++c) planes[c] = Plane::of(tile.task.components[c]);
    const unsigned across = (planes[0].width + 1) / 2;
    const std::uint64_t all = std::uint64_t{across} * ((planes[0].height + 1) / 2);
    const auto first = static_cast<unsigned>(all * tile.first_unit / tile.task.units);
    const auto end = static_cast<unsigned>(all * (tile.first_unit + tile.units) / tile.task.units);
    histogram_.add_to(of_image, team, end - first, [&](unsigned k) {
      const unsigned x = 2 * ((first + k) % across);
      const unsigned y = 2 * ((first + k) / across);
      Square squares[Channels];
      upsample_all<Channels, Across, Down>(planes, x, y, squares);
      CUDAKIT_UNROLL
      for (unsigned pixel = 0; pixel < 4; ++pixel) {
        if (x + pixel % 2 >= planes[0].width || y + pixel / 2 >= planes[0].height) continue;
        const Colour colour = colour_in<Channels>(squares, pixel);
        CUDAKIT_UNROLL
        for (unsigned c = 0; c < Channels; ++c) histogram_.count(c, colour.of[c]);
      }
    });
  }

  kernels::TeamHistogram histogram_;
};

}  // namespace cudakit::jpeg
