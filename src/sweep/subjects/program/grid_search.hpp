// The launches that another block could mean, since a program does not show how it works out its
// grid, and what trying them reveals of how the kernel divides its work.
#pragma once

#include "sweep/launch/held_launch.hpp"
#include "sweep/source/launch_site.hpp"

namespace cudakit::sweep {

/// What becomes of the grid when the block changes.
enum class GridRule {
  same_threads,         ///< Along each side.
  same_threads_in_all,  ///< For a 1-D grid of 2-D blocks.
  same_grid,
};

struct Guess {
  GridRule rule;
  LaunchShape shape;
};

/// Both may throw Lost.
struct Trials {
  std::function<bool(const LaunchShape&)> is_right;
  std::function<double(const LaunchShape&)> milliseconds;
};

class GridSearch {
 public:
  explicit GridSearch(const gpu::Properties& device) : device_(device) {}

  /// The likeliest first. Once some rules are known to hold, only theirs.
  [[nodiscard]] std::vector<Guess> guesses(const LaunchShape& own, const Sides& block,
                                           const LaunchSite& site) const;
  /// Learns from a guess that was right. Returns a launch that suits its block better, if there is
  /// one, and that is then the last that was put to `is_right`.
  std::optional<LaunchShape> learn(const LaunchShape& own, const Guess& right,
                                   const LaunchSite& site, const Trials& trials);

 private:
  bool gains_from_more_threads(const LaunchShape& own, const Guess& larger, const Trials& trials);

  const gpu::Properties& device_;
  std::vector<GridRule> known_;
  std::optional<bool> strides_;  ///< Whether its threads loop over the work, however few they are.
};

}  // namespace cudakit::sweep
