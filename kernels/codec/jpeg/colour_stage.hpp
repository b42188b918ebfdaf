// Turns the planes into the surface's pixels. The team of a tile takes that share of the image's
// squares, row by row, so that neighbouring threads read and write neighbouring samples.
#pragma once

#include "codec/jpeg/colour.hpp"

namespace cudakit::jpeg {

class ColourStage {
 public:
  static constexpr const char* name = "colour";
  static constexpr kernels::Phase phase = kernels::storing_pixels;
  static constexpr unsigned threads = 128;
  static constexpr unsigned resident = 12;
  static unsigned teams(const Wave& wave) { return wave.tiles; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned number) {
    const Tile tile = wave.tile(number);
    if (tile.outcome.verdict != 0) return;
    with_sampling(tile.task, [&](auto sampling) { store_share(team, tile, sampling); });
  }

 private:
  template <class Team, unsigned Channels, unsigned Across, unsigned Down>
  CUDAKIT_HOST_DEVICE static void store_share(const Team& team, const Tile& tile,
                                              Sampling<Channels, Across, Down> /*sampling*/) {
    Plane planes[Channels];
    CUDAKIT_UNROLL
    for (unsigned c = 0; c < Channels; ++c) planes[c] = Plane::of(tile.task.components[c]);
    const pixel::Surface surface = tile.task.surface;
    const unsigned across = (planes[0].width + 1) / 2;
    const std::uint64_t all = std::uint64_t{across} * ((planes[0].height + 1) / 2);
    const auto first = static_cast<unsigned>(all * tile.first_unit / tile.task.units);
    const auto end = static_cast<unsigned>(all * (tile.first_unit + tile.units) / tile.task.units);
    team.range(end - first, [&](unsigned k) {
      const unsigned x = 2 * ((first + k) % across);
      const unsigned y = 2 * ((first + k) / across);
      Square squares[Channels];
      upsample_all<Channels, Across, Down>(planes, x, y, squares);
      // A row's padding has room for the right half of its last square.
      CUDAKIT_UNROLL
      for (unsigned at = 0; at < 4; ++at) {
        if (y + at / 2 >= planes[0].height) continue;
        const Colour colour = colour_in<Channels>(squares, at);
        std::uint8_t* const to = surface.pixel(x + at % 2, y + at / 2);
        CUDAKIT_UNROLL
        for (unsigned c = 0; c < Channels; ++c) to[c] = static_cast<std::uint8_t>(colour.of[c]);
      }
    });
  }
};

}  // namespace cudakit::jpeg
