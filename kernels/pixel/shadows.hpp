// The tone of a pixel whose channels share one gain: a lift in colour, or shadows.
//
// Each sample becomes light by a table. The gain g is the lift's, times the shadows' for this
// pixel, and eases off by the largest channel m, as g / (1 + (g - 1) m). So the channels keep their
// ratios, and none passes white.
//
// The shadows' gain goes by the brightness of the pixel's surroundings, which is a guided filter of
// sqrt(m): slope * sqrt(m) + level. The host fits a coarse map of slopes and levels. Across an edge
// the slope is near 1, so the surroundings change where the picture does, and leave no halo.
#pragma once

#include <cmath>

#include "pixel/tile.hpp"
#include "pixel/tone_table.hpp"

namespace cudakit::pixel {

/// One cell of the map.
struct Surrounding {
  float slope;
  float level;
};

/// Surroundings this dark, as the square root of their light, get all of the shadows' stops, and
/// surroundings this bright get none.
constexpr float deep_shadow = 0.03F;
constexpr float full_light = 0.85F;

/// From 0 to 1.
CUDAKIT_HOST_DEVICE inline float shadow_weight(float surroundings) {
  const float darkness =
      at_most(at_least((full_light - surroundings) * (1 / (full_light - deep_shadow)), 0.0F), 1.0F);
  return darkness * darkness * darkness;
}

/// About 2^(stops * weight), where `eighth` is 2^(stops / 8) - 1. No two devices agree on exp2().
CUDAKIT_HOST_DEVICE inline float shadow_gain(float weight, float eighth) {
  float gain = 1 + eighth * weight;
  gain *= gain;
  gain *= gain;
  return gain * gain;
}

/// What a pixel's light is multiplied by. One that is past white comes back to it.
CUDAKIT_HOST_DEVICE inline float eased_gain(float gain, float largest) {
  const float held = at_most(largest, 1.0F);
  return gain / ((1 - held + gain * held) * at_least(largest, 1.0F));
}

/// From light back to a signal, by a table that the top 16 bits of a float index. So it has 128
/// straight pieces to each stop, in the shadows as in the highlights.
struct SignalTable {
  struct alignas(8) Piece {
    float level;
    float slope;
  };
  static constexpr float least_light = 0x1p-48F;
  static constexpr int first_index = (127 - 48) << 7;
  static constexpr unsigned size = (48 << 7) + 1;

  const Piece* pieces;

  CUDAKIT_HOST_DEVICE static float in_range(float light) {
    return at_most(at_least(light, float{least_light}), 1.0F);
  }
  /// Of light that is in range.
  [[nodiscard]] CUDAKIT_HOST_DEVICE float operator()(float light) const {
    const Piece& piece = pieces[(reinterpret_bits<int>(light) >> 16) - first_index];
    return piece.level + piece.slope * light;
  }
};

struct Shadows {
  static constexpr const char* name = "shadows";
  static constexpr bool works_in_place = true;

  enum : unsigned { light_table, signal_table, grey_table, map_table };

  struct Settings {
    float exposure_gain;
    float lift_gain;
    float shadow_eighth;
    float white;  ///< The least light, before the exposure, that counts as clipped.
    float scale;  ///< From a signal to a sample, with the factor.
    float offset;
    int map_width;  ///< 0 with no shadows. The map is never finer than the image.
    int map_height;
  };

  /// The rows of the map that lie about the tile, each stretched to its pixels.
  template <class Team>
  struct Memory {
    static constexpr int width = Team::is_block ? 128 : 256;
    static constexpr int height = Team::is_block ? 16 : 32;
    float slopes[height + 2][width];
    float levels[height + 2][width];
  };

  static bool plan(const Edit& edit, Step& step);
  static std::string check(const Edit& edit, const Pixels& in, const Pixels& out);

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(Team team, Memory<Team>& memory, const Task& task,
                                      Tile tile) {
    const auto settings = task.settings<Settings>();
    const Axis down{settings.map_height, task.in.shape.height, tile.y};
    if (settings.map_width > 0) stretch_map(team, memory, task, tile, down);
    with_format(task.in, [&](auto sample, auto channels) {
      using Sample = decltype(sample);
      constexpr unsigned count = decltype(channels)::value;
      if (settings.map_width > 0) {
        apply<Sample, count, true>(team, memory, task, tile, down);
      } else if constexpr (count >= 3) {
        apply<Sample, count, false>(team, memory, task, tile, down);
      }
    });
  }

 private:
  /// Where the pixels of a tile's side fall among the map's cells.
  struct Axis {
    float scale;
    float last;
    int first_pixel;

    CUDAKIT_HOST_DEVICE Axis(int cells, unsigned pixels, unsigned first)
        : scale(static_cast<float>(cells) / static_cast<float>(pixels)),
          last(static_cast<float>(cells - 1)),
          first_pixel(static_cast<int>(first)) {}

    [[nodiscard]] CUDAKIT_HOST_DEVICE float place(int k) const {
      return at_most(at_least((static_cast<float>(first_pixel + k) + 0.5F) * scale - 0.5F, 0.0F),
                     last);
    }
    [[nodiscard]] CUDAKIT_HOST_DEVICE int cell(int k) const { return static_cast<int>(place(k)); }
  };

  CUDAKIT_HOST_DEVICE static float between(float a, float b, float share) {
    return a + share * (b - a);
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void stretch_map(Team team, Memory<Team>& memory, const Task& task,
                                              Tile tile, Axis down) {
    const auto settings = task.settings<Settings>();
    const Axis across{settings.map_width, task.in.shape.width, tile.x};
    const auto* map = task.table<Surrounding>(map_table);
    const int top = down.cell(0);
    Memory<Team>* const to = &memory;
    team.template area<Memory<Team>::width>(
        tile.width, down.cell(tile.height - 1) + 2 - top, [=](int x, int y) {
          const int row = at_most(top + y, settings.map_height - 1) * settings.map_width;
          const int left = across.cell(x);
          const int right = at_most(left + 1, settings.map_width - 1);
          const float share = across.place(x) - static_cast<float>(left);
          to->slopes[y][x] = between(map[row + left].slope, map[row + right].slope, share);
          to->levels[y][x] = between(map[row + left].level, map[row + right].level, share);
        });
  }

  template <class Sample, int Channels, bool Local, class Team>
  CUDAKIT_HOST_DEVICE static void apply(Team team, const Memory<Team>& memory, const Task& task,
                                        Tile tile, Axis down) {
    constexpr int colours = colour_channels(Channels);
    const auto settings = task.settings<Settings>();
    const auto* lights = task.table<float>(light_table);
    const auto* greys = task.table<float>(grey_table);
    const SignalTable signal_of{task.table<SignalTable::Piece>(signal_table)};
    const View in = task.in.from(tile.x, tile.y);
    const View out = task.out.from(tile.x, tile.y);
    const auto max = static_cast<float>(in.max_sample());
    const int top = Local ? down.cell(0) : 0;
    const Memory<Team>* const map = &memory;
    enum : int { light = 0, result = 3, largest = 6, as_grey = 7, slot_count };

    const auto decode = [=](int x, int y, auto slots) {
      const Sample* pixel = in.row<Sample>(y) + x * Channels;
      int top_sample = 0;
      CUDAKIT_UNROLL
      for (int c = 0; c < colours; ++c) {
        slots[light + c] = lights[pixel[c]];
        top_sample = at_least<int>(pixel[c], top_sample);
      }
      if constexpr (!Local) slots[as_grey] = greys[top_sample];
      return 0U;
    };
    const auto amplify = [=](int x, int y, auto slots) {
      float most = slots[light];
      CUDAKIT_UNROLL
      for (int c = 1; c < colours; ++c) most = at_least(slots[light + c], most);
      slots[largest] = most;
      most *= settings.exposure_gain;
      float gain = settings.lift_gain;
      if constexpr (Local) {
        const int row = down.cell(y) - top;
        const float share = down.place(y) - static_cast<float>(down.cell(y));
        const float slope = between(map->slopes[row][x], map->slopes[row + 1][x], share);
        const float level = between(map->levels[row][x], map->levels[row + 1][x], share);
        const float surroundings = slope * at_most(sqrtf(most), 1.0F) + level;
        gain *= shadow_gain(shadow_weight(surroundings), settings.shadow_eighth);
      }
      gain = eased_gain(gain, most) * settings.exposure_gain;
      CUDAKIT_UNROLL
      for (int c = 0; c < colours; ++c)
        slots[result + c] = SignalTable::in_range(slots[light + c] * gain);
      return 0U;
    };
    const auto encode = [=](int /*x*/, int /*y*/, auto slots) {
      CUDAKIT_UNROLL
      for (int c = 0; c < colours; ++c) slots[result + c] = signal_of(slots[result + c]);
      return 0U;
    };
    const auto store = [=](int x, int y, auto slots) {
      int samples[Channels];
      CUDAKIT_UNROLL
      for (int c = 0; c < Channels; ++c) samples[c] = in.row<Sample>(y)[x * Channels + c];
      unsigned clipped = 0;
      int changes = 0;
      CUDAKIT_UNROLL
      for (int c = 0; c < colours; ++c) {
        float value = slots[result + c] * settings.scale + settings.offset;
        clipped += (value < -0.5F) | (value >= max + 0.5F) | (slots[light + c] >= settings.white);
        if constexpr (!Local) {
          // The largest channel is exactly what a grey of that value gives.
          const float grey = slots[as_grey];
          value = slots[light + c] == slots[largest] ? grey : value;
        }
        const int sample = to_sample(value, max);
        changes |= sample ^ samples[c];
        samples[c] = sample;
      }
      CUDAKIT_UNROLL
      for (int c = 0; c < Channels; ++c)
        out.row<Sample>(y)[x * Channels + c] = static_cast<Sample>(samples[c]);
      return clipped + (changes != 0 ? changed_mark : 0);
    };
    team.template tally<Memory<Team>::width, slot_count>(tile.width, tile.height, task.effect,
                                                         decode, amplify, encode, store);
  }
};

}  // namespace cudakit::pixel
