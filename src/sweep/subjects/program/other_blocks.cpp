#include "sweep/subjects/program/other_blocks.hpp"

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

/// An unusual side, as the 3 of 128x3, tends to be the data's. So some blocks keep it.
std::vector<Sides> usual_blocks_for(const Sides& own) {
  std::vector<Sides> usual;
  for (const BlockShape& block : default_blocks(own[1] > 1)) usual.push_back(block.sides());
  std::vector<Sides> blocks = usual;
  for (const std::size_t side : {0U, 1U}) {
    const auto keeps_it = [&](const Sides& block) { return block[side] == own[side]; };
    if (std::ranges::none_of(usual, keeps_it))
      std::ranges::copy_if(neighbours_of(own), std::back_inserter(blocks), keeps_it);
  }
  return blocks;
}

/// A kernel with a square block may take one side for both.
bool stays_square(const Sides& block, const Sides& own) {
  return own[0] == own[1] && block[0] == block[1];
}

}  // namespace

std::vector<Sides> blocks_to_try(const Sides& own) {
  std::vector<Sides> blocks = own[2] > 1 ? neighbours_of(own) : usual_blocks_for(own);
  if (own[2] > 1) {
    constexpr std::size_t most = 20;
    std::ranges::sort(blocks, {}, [&](const Sides& block) { return remoteness(block, own); });
    blocks.resize(std::min(blocks.size(), most));
  }
  std::erase(blocks, own);
  std::ranges::sort(blocks, {}, [&](const Sides& block) {
    return std::tuple(!stays_square(block, own), !fits_in(block, own), remoteness(block, own));
  });
  return blocks;
}

std::pair<double, Sides> remoteness(const Sides& block, const Sides& own) {
  double distance = 0;
  for (std::size_t k = 0; k < own.size(); ++k)
    distance += std::fabs(std::log2(static_cast<double>(block[k]) / static_cast<double>(own[k])));
  return {distance, block};
}

bool fits_in(const Sides& block, const Sides& other) {
  return std::ranges::equal(block, other, std::less_equal());
}

bool lies_beyond(const Sides& block, const Sides& nearer, const Sides& own) {
  for (std::size_t k = 0; k < own.size(); ++k) {
    if (nearer[k] < own[k] ? block[k] > nearer[k] : nearer[k] > own[k] && block[k] < nearer[k])
      return false;
  }
  return true;
}

}  // namespace cudakit::sweep
