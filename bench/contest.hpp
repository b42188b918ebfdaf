// Times cudakit and its peers in turns, so that drift favours none, and prints their medians.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace cudakit::bench {

struct Entrant {
  std::string name;
  double bytes;                    ///< Read plus written.
  std::function<double()> sample;  ///< Runs once, and returns the milliseconds.
};

/// The first entrant is cudakit; each ratio is its bytes a second over a peer's.
inline void contest(const std::string& title, const std::vector<Entrant>& entrants) {
  constexpr std::size_t warm_ups = 2;
  constexpr std::size_t samples = 21;
  std::vector<std::vector<double>> times(entrants.size());
  for (std::size_t round = 0; round < warm_ups + samples; ++round) {
    for (std::size_t k = 0; k < entrants.size(); ++k) {
      const double ms = entrants[k].sample();
      if (round >= warm_ups) times[k].push_back(ms);
    }
  }
  const auto speed = [&](std::size_t k) {
    std::ranges::sort(times[k]);
    return entrants[k].bytes / times[k][samples / 2] / 1e6;
  };
  fmt::print("{:<30} {:7.1f} GB/s", title, speed(0));
  for (std::size_t k = 1; k < entrants.size(); ++k) {
    fmt::print(" | {:.3f}x {} ({:.1f})", speed(0) / speed(k), entrants[k].name, speed(k));
  }
  fmt::print("\n");
}

}  // namespace cudakit::bench
