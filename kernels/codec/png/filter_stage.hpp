// Stage 3: a team for each row chooses its filter, and applies it.
#pragma once

#include "codec/png/filter.hpp"
#include "codec/png/wave.hpp"

namespace cudakit::png {

class FilterStage {
 public:
  static constexpr const char* name = "filter";
  static constexpr kernels::Phase phase = kernels::encoding;
  static constexpr unsigned threads = 128;
  static constexpr unsigned resident = 8;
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
      if (filter == Filter::none) {
        for (unsigned i = thread; i < row.size; i += threads) out[1 + i] = row.bytes[i];
        return;
      }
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

  struct Costs {
    unsigned of_filter[filter_count];
  };

  /// A mostly flat row is text or a drawing. Its shapes recur, and a filter would disguise them.
  template <class Team>
  CUDAKIT_HOST_DEVICE static Filter choose(const Team& team, const Row& row, bool knows_above) {
    const unsigned edges =
        count_unlike(team, row.bytes, nullptr, row.pixel_bytes) +
        count_unlike(team, row.bytes + row.pixel_bytes, row.bytes, row.size - row.pixel_bytes);
    if (edges >= row.size / 4) return cheapest(team, row, knows_above);
    return knows_above && count_unlike(team, row.bytes, row.above, row.size) == 0 ? Filter::up
                                                                                  : Filter::none;
  }

  /// How many of `size` bytes differ, eight at a time. Null stands for zeros.
  template <class Team>
  CUDAKIT_HOST_DEVICE static unsigned count_unlike(const Team& team, const std::uint8_t* bytes,
                                                   const std::uint8_t* others, unsigned size) {
    return team.sum([&](unsigned thread) {
      unsigned count = 0;
      for (unsigned i = 8 * thread; i < size; i += 8 * threads) {
        const std::uint64_t other = others != nullptr ? load_eight_bytes(others + i) : 0;
        count +=
            count_ones(nonzero_bytes(first_bytes(load_eight_bytes(bytes + i) ^ other, size - i)));
      }
      return count;
    });
  }

  template <class Team>
  CUDAKIT_HOST_DEVICE static Filter cheapest(const Team& team, const Row& row, bool knows_above) {
    // A long row is judged by every fifth byte, which meets each channel as often.
    const unsigned step = row.size < 2048 ? 1 : 5;
    typename Team::template Private<Costs> costs{};
    team.each([&](unsigned thread) {
      for (unsigned i = step * thread; i < row.size; i += step * threads) {
        const Neighbours near = row.neighbours(i);
        CUDAKIT_UNROLL
        for (unsigned k = 0; k < filter_count; ++k) {
          costs[thread].of_filter[k] +=
              filter_cost(row.bytes[i], predict(static_cast<Filter>(k), near));
        }
      }
    });
    Filter best = Filter::none;
    unsigned least = ~0U;
    CUDAKIT_UNROLL
    for (unsigned k = 0; k < filter_count; ++k) {
      const auto filter = static_cast<Filter>(k);
      if (filter == Filter::up && !knows_above) break;
      const unsigned cost = team.sum([&](unsigned thread) { return costs[thread].of_filter[k]; });
      if (cost < least) best = filter;
      least = lesser(least, cost);
    }
    return best;
  }
};

}  // namespace cudakit::png
