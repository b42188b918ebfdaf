// When to sample which configuration, and when to stop. It knows nothing of GPUs or real clocks.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sweep/sweep.hpp"

namespace cudakit::sweep {

Measurement summarise(std::vector<double> samples_ms);

/// Two events take over a microsecond even with nothing between them, which is not the kernel's.
class EventCost {
 public:
  /// `time_nothing` gives that, in milliseconds. It is called only the first time.
  double taken_from(double sample_ms, const std::function<double()>& time_nothing);

 private:
  std::optional<double> ms_;
};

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

}  // namespace cudakit::sweep
