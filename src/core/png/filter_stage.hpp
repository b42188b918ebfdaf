// Stage 3: a team for each row chooses its filter, and applies it.
#pragma once

#include "core/png/wave.hpp"
#include "core/png_filter.hpp"

namespace cudakit::png {

class FilterStage {
 public:
  static constexpr const char* name = "filter";
  static constexpr unsigned threads = 128;
  static unsigned teams(const Wave& wave) { return wave.rows; }

  template <class Team>
  CUDAKIT_HOST_DEVICE static void run(const Team& team, const Wave& wave, unsigned wave_row) {
    const unsigned image = wave.image_of(wave_row, &ImageTask::first_row);
    if (wave.outcomes[image].declined != 0) return;
    const ImageTask task = wave.tasks[image];
    const unsigned y = wave_row - task.first_row;
    const std::uint8_t* bytes = task.pixels + std::size_t{y} * task.pitch;
    const Row row{bytes, y > 0 ? bytes - task.pitch : nullptr, task.row_bytes, task.pixel_bytes()};

    const Filter filter = choose(team, row, y > 0 || !task.continues);
    std::uint8_t* out = task.filtered + y * (row.size + 1);
    team.each([&](unsigned thread) {
      if (thread == 0) out[0] = static_cast<std::uint8_t>(filter);
      for (unsigned i = thread; i < row.size; i += threads) {
        out[1 + i] = static_cast<std::uint8_t>(row.bytes[i] - predict(filter, row.neighbours(i)));
      }
    });
  }

 private:
  struct Row {
    const std::uint8_t* bytes;
    const std::uint8_t* above;  ///< Null for zeros.
    unsigned size;
    unsigned pixel_bytes;

    [[nodiscard]] CUDAKIT_HOST_DEVICE Neighbours neighbours(unsigned i) const {
      const bool has_left = i >= pixel_bytes;
      const bool has_above = above != nullptr;
      return {has_left ? bytes[i - pixel_bytes] : 0, has_above ? above[i] : 0,
              has_left && has_above ? above[i - pixel_bytes] : 0};
    }
  };

  struct Survey {
    unsigned costs[filter_count];
    unsigned edges;  ///< Bytes that are unlike the one to their left.
  };

  template <class Team>
  CUDAKIT_HOST_DEVICE static Filter choose(const Team& team, const Row& row, bool knows_above) {
    typename Team::template Private<Survey> surveys{};
    const unsigned edges = team.sum([&](unsigned thread) {
      for (unsigned i = thread; i < row.size; i += threads) {
        const Neighbours near = row.neighbours(i);
        CUDAKIT_UNROLL
        for (unsigned k = 0; k < filter_count; ++k) {
          surveys[thread].costs[k] +=
              filter_cost(row.bytes[i], predict(static_cast<Filter>(k), near));
        }
        surveys[thread].edges += row.bytes[i] != near.left ? 1U : 0U;
      }
      return surveys[thread].edges;
    });
    Filter best = Filter::none;
    unsigned least = ~0U;
    bool repeats_above = false;
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < filter_count; ++k) {
      const auto filter = static_cast<Filter>(k);
      if (filter == Filter::up && !knows_above) break;
      const unsigned cost = team.sum([&](unsigned thread) { return surveys[thread].costs[k]; });
      if (filter == Filter::up) repeats_above = cost == 0;
      if (cost < least) best = filter;
      least = lesser(least, cost);
    }
    // A mostly flat row is text or a drawing. Its shapes recur, and a filter would disguise them.
    if (edges < row.size / 4) return repeats_above ? Filter::up : Filter::none;
    return best;
  }
};

}  // namespace cudakit::png
