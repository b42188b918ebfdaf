#include "sweep/subjects/program/launch_guesses.hpp"

#include <algorithm>

#include "core/host_device.hpp"
#include "sweep/subjects/built_in/operation_plan.hpp"

namespace cudakit::sweep {
namespace {

constexpr std::uint64_t most_z = 64;

/// Each side from a quarter to four times what it is.
std::vector<Sides> neighbours_of(const Sides& own) {
  std::vector<Sides> blocks{own};
  for (std::size_t side = 0; side < own.size(); ++side) {
    for (std::size_t k = 0, count = blocks.size(); k < count && own[side] > 1; ++k) {
      for (const std::uint64_t quarters : {1U, 2U, 8U, 16U}) {
        Sides block = blocks[k];
        block[side] = own[side] * quarters / 4;
        if (own[side] * quarters % 4 == 0) blocks.push_back(block);
      }
    }
  }
  std::erase_if(blocks, [](const Sides& block) {
    return count_of(block) < warp_threads || count_of(block) > largest_block || block[2] > most_z;
  });
  return blocks;
}

Sides grid_by(GridRule rule, const LaunchShape& own, const Sides& block) {
  Sides grid = own.grid;
  if (rule == GridRule::same_threads_in_all)
    grid[0] = divide_up(grid[0] * count_of(own.block), count_of(block));
  for (std::size_t k = 0; k < grid.size() && rule == GridRule::same_threads; ++k)
    grid[k] = divide_up(grid[k] * own.block[k], block[k]);
  return grid;
}

}  // namespace

std::pair<double, Sides> remoteness(const Sides& block, const Sides& own) {
  double distance = 0;
  for (std::size_t k = 0; k < own.size(); ++k)
    distance += std::fabs(std::log2(static_cast<double>(block[k]) / static_cast<double>(own[k])));
  return {distance, block};
}

std::vector<Sides> blocks_to_try(const Sides& own) {
  std::vector<Sides> blocks;
  if (own[2] > 1) {
    constexpr std::size_t most = 20;
    blocks = neighbours_of(own);
    std::ranges::sort(blocks, {}, [&](const Sides& block) { return remoteness(block, own); });
    blocks.resize(std::min(blocks.size(), most));
  } else {
    for (const BlockShape& block : default_blocks(own[1] > 1)) blocks.push_back(block.sides());
  }
  std::erase(blocks, own);
  std::ranges::sort(blocks, {},
                    [](const Sides& block) { return std::pair(count_of(block), block); });
  return blocks;
}

std::vector<Guess> guess_launches(const LaunchShape& own, const Sides& block,
                                  const LaunchSite& site, std::optional<GridRule> known) {
  std::vector rules{GridRule::same_threads};
  if (own.grid[1] * own.grid[2] == 1 && own.block[1] > 1)
    rules.push_back(GridRule::same_threads_in_all);
  rules.insert(site.grid_follows_block ? rules.end() : rules.begin(), GridRule::same_grid);
  if (known) rules = {*known};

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

}  // namespace cudakit::sweep
