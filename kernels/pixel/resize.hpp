// Shrinks an image with a separable filter: first down the columns, then along the rows.
//
// A tile of the result depends on any number of the source's columns, so the team takes them a
// stretch at a time. It filters the stretch's columns into shared memory, and each pixel of the
// tile adds those that it needs to its running sum. The terms are added from left to right wherever
// the stretches end, so the tile's size changes nothing. Colours are weighted by their alpha, or a
// transparent pixel's colour would leave a fringe.
#pragma once

#include "codec/stages.hpp"
#include "pixel/tile.hpp"
#include "pixel/tone_table.hpp"

namespace cudakit::pixel {

struct Resize {
  static constexpr const char* name = "resize";
  static constexpr bool works_in_place = false;

  /// For each column or row of the result: the source's that it needs, and a weight for each.
  enum : unsigned { column_terms, column_weights, row_terms, row_weights };

  struct Settings {
    unsigned column_stride;  ///< From one column's weights to the next's.
    unsigned row_stride;
  };

  /// Both arrays hold a column at a time: each channel's rows in turn. A block's odd height keeps
  /// the threads that write a row on different banks.
  template <class Team>
  struct Memory {
    static constexpr int width = Team::is_block ? 40 : 256;
    static constexpr int height = Team::is_block ? 15 : 16;
    static constexpr int stretch = Team::is_block ? 96 : 128;
    float columns[stretch * 4 * height];
    float sums[width * 4 * height];
  };

  static bool plan(const Edit& edit, Step& step);
  static std::string check(const Edit& edit, const Pixels& in, const Pixels& out);

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(Team team, Memory<Team>& memory, const Task& task,
                                      Tile tile) {
    with_format(task.in, [&](auto sample, auto channels) {
      using Sample = decltype(sample);
      constexpr int count = decltype(channels)::value;
      const Terms* terms = task.table<Terms>(column_terms) + tile.x;
      const int end = terms[tile.width - 1].end;
      for (int first = terms[0].first; first < end;) {
        const Terms stretch{first, first + at_most(end - first, int{Memory<Team>::stretch})};
        filter_columns<Sample, count>(team, &memory, task, tile, stretch);
        add_columns<count>(team, &memory, task, tile, stretch);
        first = stretch.end;
      }
      store<Sample, count>(team, &memory, task, tile);
    });
  }

 private:
  template <class Sample, int Channels, class Team>
  CUDAKIT_HOST_DEVICE static void filter_columns(Team team, Memory<Team>* memory, const Task& task,
                                                 Tile tile, Terms stretch) {
    constexpr int height = Memory<Team>::height;
    const std::size_t stride = task.settings<Settings>().row_stride;
    const Terms* terms = task.table<Terms>(row_terms) + tile.y;
    const float* weights = task.table<float>(row_weights) + tile.y * stride;
    const View in = task.in.from(stretch.first, 0);
    team.template sums<Memory<Team>::stretch * Channels>(
        (stretch.end - stretch.first) * Channels, height,
        [=](int y) { return Terms{0, y < tile.height ? terms[y].end - terms[y].first : 0}; },
        [](int, int) { return 0.0F; },
        [=](int x, int y, int k) {
          const Sample* row = in.row<Sample>(terms[y].first + k);
          auto value = static_cast<float>(row[x]);
          if constexpr (has_alpha(Channels))
            value *= is_alpha(x, Channels) ? 1 : static_cast<float>(row[x | (Channels - 1)]);
          return weights[y * stride + k] * value;
        },
        [=](int x, int y, float sum) { memory->columns[x * height + y] = sum; });
  }

  template <int Channels, class Team>
  CUDAKIT_HOST_DEVICE static void add_columns(Team team, Memory<Team>* memory, const Task& task,
                                              Tile tile, Terms stretch) {
    constexpr int column = Channels * Memory<Team>::height;
    const std::size_t stride = task.settings<Settings>().column_stride;
    const Terms* all = task.table<Terms>(column_terms) + tile.x;
    // Only some of the tile's columns reach into the stretch.
    const auto width = static_cast<unsigned>(tile.width);
    const unsigned from =
        count_leading(width, [=](unsigned x) { return all[x].end <= stretch.first; });
    const unsigned to =
        count_leading(width, [=](unsigned x) { return all[x].first < stretch.end; });
    const Terms* terms = all + from;
    const float* weights = task.table<float>(column_weights) + (tile.x + from) * stride;
    float* sums = memory->sums + from * column;
    team.template sums<column>(
        column, static_cast<int>(to - from),
        [=](int x) {
          return Terms{at_least(terms[x].first, stretch.first), at_most(terms[x].end, stretch.end)};
        },
        [=](int at, int x) { return terms[x].first < stretch.first ? sums[x * column + at] : 0; },
        [=](int at, int x, int k) {
          return weights[x * stride + (k - terms[x].first)] *
                 memory->columns[(k - stretch.first) * column + at];
        },
        [=](int at, int x, float sum) { sums[x * column + at] = sum; });
  }

  template <class Sample, int Channels, class Team>
  CUDAKIT_HOST_DEVICE static void store(Team team, const Memory<Team>* memory, const Task& task,
                                        Tile tile) {
    constexpr int height = Memory<Team>::height;
    const View out = task.out.from(tile.x, tile.y);
    const auto max = static_cast<float>(out.max_sample());
    team.template area<Memory<Team>::width * Channels>(
        tile.width * Channels, tile.height, [=](int x, int y) {
          float value = memory->sums[x * height + y];
          if constexpr (has_alpha(Channels)) {
            const float alpha = memory->sums[(x | (Channels - 1)) * height + y];
            if (!is_alpha(x, Channels)) value = alpha < 0.5F ? 0 : value / alpha;
          }
          out.row<Sample>(y)[x] = static_cast<Sample>(to_sample(value, max));
        });
  }
};

}  // namespace cudakit::pixel
