// The blocks to try in a program's launch, and the launches that each could mean.
#pragma once

#include "sweep/launch/held_launch.hpp"
#include "sweep/source/launch_site.hpp"

namespace cudakit::sweep {

/// Others than `own`, with as many sides. Smaller ones come first, since they fault less.
std::vector<Sides> blocks_to_try(const Sides& own);

/// For sorting: by the doublings of its sides that lie between them.
std::pair<double, Sides> remoteness(const Sides& block, const Sides& own);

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

/// The likeliest first. With a rule that is `known` to hold, only that.
std::vector<Guess> guess_launches(const LaunchShape& own, const Sides& block,
                                  const LaunchSite& site, std::optional<GridRule> known);

}  // namespace cudakit::sweep
