// A bilateral filter: each pixel becomes a mean of its neighbours, in which a neighbour counts for
// less the more it differs, and for nothing across an edge.
//
// Two passes of 3x3 pixels, the second with every other pixel, reach as far as one of 7x7 for a
// third of the work. The first pass has removed most of the noise, so the second can be stricter.
// Both work on brightness and two colour differences. A little of the brightness's noise is put
// back at the end, since skin and stone look like plastic with none.
//
// A pixel is read by 16 others. So the team first copies its tile to shared memory, with a halo of
// 3 pixels on each side, which belong to the neighbouring tiles and are only read.
#pragma once

#include "pixel/tile.hpp"
#include "pixel/tone_table.hpp"

namespace cudakit::pixel {

struct Denoise {
  static constexpr const char* name = "denoise";
  static constexpr bool works_in_place = false;

  // The differences at which a neighbour stops counting, over the noise.
  static constexpr float first_reach = 4.5F;
  static constexpr float second_reach = 2.25F;
  static constexpr float grain_kept = 0.125F;
  static constexpr int halo = 3;

  struct Settings {
    float unit;  ///< The first pass's reach, in samples.
  };

  template <class Team>
  struct Memory {
    static constexpr int width = Team::is_block ? 64 : 256;
    static constexpr int height = Team::is_block ? 16 : 32;
    /// The first pass covers the second's halo. A core rounds that up to whole vectors.
    static constexpr int first_width = width + (Team::is_block ? 4 : 16);
    float loaded[3][height + 2 * halo][first_width + 2];
    float smoothed[3][height + 4][first_width];
  };

  static bool plan(const Edit& edit, Step& step);
  static std::string check(const Edit& edit, const Pixels& in, const Pixels& out);

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(Team team, Memory<Team>& memory, const Task& task,
                                      Tile tile) {
    with_format(task.in, [&](auto sample, auto channels) {
      load<decltype(sample), decltype(channels)::value>(team, &memory, task, tile);
    });
    task.in.shape.channels < 3 ? filter<1>(team, &memory, tile) : filter<3>(team, &memory, tile);
    with_format(task.in, [&](auto sample, auto channels) {
      store<decltype(sample), decltype(channels)::value>(team, &memory, task, tile);
    });
  }

 private:
  /// The brightness of what is transparent or outside the image, which no pixel is near.
  static constexpr float far_away = 1e9F;

  template <int Planes>
  struct Value {
    float of[Planes];
  };

  template <int Planes, int Spacing, class Array>
  CUDAKIT_HOST_DEVICE static Value<Planes> bilateral_mean(const Array& planes, int x, int y,
                                                          float strictness) {
    Value<Planes> pull{};
    float weights = 1;
    CUDAKIT_UNROLL
    for (int k = 0; k < 9; ++k) {
      if (k == 4) continue;
      const int across = x + (k % 3 - 1) * Spacing;
      const int down = y + (k / 3 - 1) * Spacing;
      float difference[Planes];
      CUDAKIT_UNROLL
      for (int c = 0; c < Planes; ++c) difference[c] = planes[c][down][across] - planes[c][y][x];
      float squared = difference[0] * difference[0];
      CUDAKIT_UNROLL
      for (int c = 1; c < Planes; ++c) squared += difference[c] * difference[c];
      const float nearness = at_least(1 - squared * strictness, 0.0F);
      const float weight = nearness * nearness;
      weights += weight;
      CUDAKIT_UNROLL
      for (int c = 0; c < Planes; ++c) pull.of[c] += weight * difference[c];
    }
    const float share = 1 / weights;
    CUDAKIT_UNROLL
    for (int c = 0; c < Planes; ++c) pull.of[c] = planes[c][y][x] + pull.of[c] * share;
    return pull;
  }

  template <class Sample, int Channels, class Team>
  CUDAKIT_HOST_DEVICE static void load(Team team, Memory<Team>* memory, const Task& task,
                                       Tile tile) {
    constexpr int room = Memory<Team>::first_width + 2;
    const ImageShape shape = task.in.shape;
    const int left = static_cast<int>(lesser(tile.x, halo));
    const int top = static_cast<int>(lesser(tile.y, halo));
    const int width = left + static_cast<int>(lesser(shape.width - tile.x, room - halo));
    const int height = top + static_cast<int>(lesser(shape.height - tile.y, tile.height + halo));
    if (width < room || height < tile.height + 2 * halo) {
      team.template area<room>(room, tile.height + 2 * halo, [=](int x, int y) {
        memory->loaded[0][y][x] = far_away;
        memory->loaded[1][y][x] = memory->loaded[2][y][x] = 0;
      });
    }
    const View in = task.in.from(tile.x - left, tile.y - top);
    const float scale = 1 / task.settings<Settings>().unit;
    team.template area<room>(width, height, [=](int x, int y) {
      const Sample* pixel = in.row<Sample>(y) + x * Channels;
      const int across = x + halo - left;
      const int down = y + halo - top;
      float brightness = static_cast<float>(pixel[0]) * scale;
      if constexpr (Channels >= 3) {
        const int red = pixel[0];
        const int green = pixel[1];
        const int blue = pixel[2];
        brightness = static_cast<float>(red + green + blue) * (scale / 3);
        memory->loaded[1][down][across] = static_cast<float>(red - blue) * (scale / 4);
        memory->loaded[2][down][across] = static_cast<float>(red - 2 * green + blue) * (scale / 8);
      }
      const bool is_hidden = has_alpha(Channels) && pixel[Channels - 1] == 0;
      memory->loaded[0][down][across] = is_hidden ? far_away : brightness;
    });
  }

  /// Leaves each pixel's result in its place in `loaded`.
  template <int Planes, class Team>
  CUDAKIT_HOST_DEVICE static void filter(Team team, Memory<Team>* memory, Tile tile) {
    constexpr int width = Memory<Team>::width;
    constexpr int first_width = Memory<Team>::first_width;
    constexpr float strictness = first_reach * first_reach / (second_reach * second_reach);
    team.template area<first_width>(first_width, tile.height + 4, [=](int x, int y) {
      const auto mean = bilateral_mean<Planes, 1>(memory->loaded, x + 1, y + 1, 1);
      CUDAKIT_UNROLL
      for (int c = 0; c < Planes; ++c) memory->smoothed[c][y][x] = mean.of[c];
    });
    team.template area<width>(width, tile.height, [=](int x, int y) {
      auto mean = bilateral_mean<Planes, 2>(memory->smoothed, x + 2, y + 2, strictness);
      mean.of[0] += grain_kept * (memory->loaded[0][y + halo][x + halo] - mean.of[0]);
      CUDAKIT_UNROLL
      for (int c = 0; c < Planes; ++c) memory->loaded[c][y + halo][x + halo] = mean.of[c];
    });
  }

  template <class Sample, int Channels, class Team>
  CUDAKIT_HOST_DEVICE static void store(Team team, const Memory<Team>* memory, const Task& task,
                                        Tile tile) {
    const View in = task.in.from(tile.x, tile.y);
    const View out = task.out.from(tile.x, tile.y);
    const float unit = task.settings<Settings>().unit;
    const auto max = static_cast<float>(in.max_sample());
    team.template tally<Memory<Team>::width, 1>(
        tile.width, tile.height, task.effect, [=](int x, int y, auto /*slots*/) {
          const float brightness = memory->loaded[0][y + halo][x + halo] * unit;
          float colours[3] = {brightness, 0, 0};
          if constexpr (Channels >= 3) {
            const float warmth = memory->loaded[1][y + halo][x + halo] * (2 * unit);
            const float tint = memory->loaded[2][y + halo][x + halo] * (4 * unit / 3);
            colours[0] = brightness + tint + warmth;
            colours[1] = brightness - 2 * tint;
            colours[2] = brightness + tint - warmth;
          }
          const Sample* old = in.row<Sample>(y) + x * Channels;
          const bool is_hidden = has_alpha(Channels) && old[Channels - 1] == 0;
          int changes = 0;
          CUDAKIT_UNROLL
          for (int c = 0; c < Channels; ++c) {
            const int before = old[c];
            const int smoothed = to_sample(colours[c % 3], max);
            const int result = is_hidden || is_alpha(c, Channels) ? before : smoothed;
            changes |= result ^ before;
            out.row<Sample>(y)[x * Channels + c] = static_cast<Sample>(result);
          }
          return changes != 0 ? changed_mark : 0;
        });
  }
};

}  // namespace cudakit::pixel
