// When to sample which configuration, and when to stop. It knows nothing of GPUs or real clocks.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lab/sweep.hpp"

namespace cudakit::lab {

Measurement summarise(std::vector<double> samples_ms);

struct Sampling {
  std::size_t candidates = 0;
  std::function<double(std::size_t candidate)> sample;  ///< Runs it once; gives milliseconds.
  std::function<double()> seconds;                      ///< The clock.
  double max_seconds = 0;
  std::function<void(std::size_t round, std::size_t candidates_left)> on_round{};
};

/// Samples in rounds, each in a new order, so that drift favours none. Those near the lead stay in
/// step until all of them are quiet; one that is far behind leaves sooner. Each gets three samples
/// even past the time limit.
std::vector<Measurement> sample_in_rounds(const Sampling& sampling);

}  // namespace cudakit::lab
