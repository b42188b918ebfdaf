#include "sweep/subjects/program/grid_search.hpp"

#include <algorithm>

#include "core/host_device.hpp"
#include "sweep/subjects/program/other_blocks.hpp"

namespace cudakit::sweep {
namespace {

constexpr double clear_gain = 1.1;

Sides grid_by(GridRule rule, const LaunchShape& own, const Sides& block) {
  Sides grid = own.grid;
  if (rule == GridRule::same_threads_in_all)
    grid[0] = divide_up(grid[0] * count_of(own.block), count_of(block));
  for (std::size_t k = 0; k < grid.size() && rule == GridRule::same_threads; ++k)
    grid[k] = divide_up(grid[k] * own.block[k], block[k]);
  return grid;
}

std::vector<GridRule> rules_that_keep_the_threads(const LaunchShape& own) {
  if (own.grid[1] * own.grid[2] > 1 || own.block[1] == 1) return {GridRule::same_threads};
  return {GridRule::same_threads, GridRule::same_threads_in_all};
}

LaunchShape with_grid(LaunchShape shape, const Sides& grid) {
  shape.grid = grid;
  return shape;
}

/// A kernel with a block for each row ignores blocks beyond the last row, so as many threads seem
/// to be the rule. It shows itself by needing all of its blocks, but not all of its threads.
bool has_a_block_for_each_part(const LaunchShape& own, const Guess& smaller, const Trials& trials) {
  const LaunchShape fewer_threads = with_grid(smaller.shape, own.grid);
  return !trials.is_right(with_grid(own, grid_by(smaller.rule, fewer_threads, own.block))) &&
         trials.is_right(fewer_threads);
}

/// A loop over a fixed grid may have threads enough, and then a larger block only adds idle ones.
/// Where that makes it lose, it may still gain with as many threads as before.
std::optional<LaunchShape> with_fewer_blocks(const LaunchShape& own, const LaunchShape& larger,
                                             const Trials& trials) {
  const LaunchShape fewer = with_grid(larger, grid_by(GridRule::same_threads, own, larger.block));
  if (fewer == larger || !fits_in(own.block, larger.block)) return std::nullopt;
  const double own_ms = trials.milliseconds(own);
  const bool gains = trials.milliseconds(larger) > own_ms && trials.is_right(fewer) &&
                     clear_gain * trials.milliseconds(fewer) < own_ms;
  return gains ? std::optional(fewer) : std::nullopt;
}

}  // namespace

std::vector<Guess> GridSearch::guesses(const LaunchShape& own, const Sides& block,
                                       const LaunchSite& site) const {
  std::vector<GridRule> rules = rules_that_keep_the_threads(own);
  rules.insert(site.grid_follows_block ? rules.end() : rules.begin(), GridRule::same_grid);
  if (!known_.empty()) rules = known_;

  // Too little shared memory can seem to work, so it shrinks only where the source shows that it
  // does.
  const std::uint64_t in_proportion =
      divide_up(divide_up(own.shared_bytes * count_of(block), count_of(own.block)), 8) * 8;
  const bool follows = site.shared_follows_block && !site.place.empty() &&
                       own.shared_bytes % count_of(own.block) == 0;
  std::vector amounts{follows ? in_proportion : std::max(in_proportion, own.shared_bytes)};
  amounts.insert(site.shared_follows_block ? amounts.end() : amounts.begin(), own.shared_bytes);

  std::vector<Guess> guesses;
  for (const GridRule rule : rules) {
    for (const std::uint64_t shared : amounts) {
      const LaunchShape shape{grid_by(rule, own, block), block, shared};
      if (std::ranges::count(guesses, shape, &Guess::shape) == 0) guesses.push_back({rule, shape});
    }
  }
  return guesses;
}

std::optional<LaunchShape> GridSearch::learn(const LaunchShape& own, const Guess& right,
                                             const LaunchSite& site, const Trials& trials) {
  const Sides& block = right.shape.block;
  // Where the rules give one grid, or a small grid's threads suffice, that says nothing.
  const bool is_news =
      known_.empty() && count_of(block) < count_of(own.block) && count_of(own.grid) > 1;
  if (is_news) {
    known_ = rules_that_keep_the_threads(own);
    known_.push_back(GridRule::same_grid);
    std::erase_if(known_,
                  [&](GridRule rule) { return grid_by(rule, own, block) != right.shape.grid; });
  }
  if (right.shape.grid == own.grid)
    return site.grid_follows_block ? std::nullopt : with_fewer_blocks(own, right.shape, trials);
  if (is_news && fits_in(block, own.block) && has_a_block_for_each_part(own, right, trials)) {
    known_.insert(known_.begin(), GridRule::same_grid);
  } else if (!fits_in(own.block, block) || !gains_from_more_threads(own, right, trials)) {
    return std::nullopt;
  }
  return with_grid(right.shape, own.grid);
}

/// A grid-stride loop in <<<128, 256>>> leaves most of a GPU idle, and a larger block in the same
/// grid fills more of it.
bool GridSearch::gains_from_more_threads(const LaunchShape& own, const Guess& larger,
                                         const Trials& trials) {
  if (count_of(own.grid) * count_of(own.block) >=
      static_cast<std::uint64_t>(device_.multiprocessors) *
          static_cast<std::uint64_t>(device_.threads_per_multiprocessor))
    return false;
  // More threads could overrun any other kernel's memory. If a trial is lost, none follows it.
  const std::optional<bool> known = std::exchange(strides_, false);
  if (!(known ? *known : trials.is_right(with_grid(own, larger.shape.grid)))) return false;
  const LaunchShape more_threads = with_grid(larger.shape, own.grid);
  const bool gains =
      trials.is_right(more_threads) &&
      clear_gain * trials.milliseconds(more_threads) < trials.milliseconds(larger.shape);
  strides_ = true;
  return gains;
}

}  // namespace cudakit::sweep
