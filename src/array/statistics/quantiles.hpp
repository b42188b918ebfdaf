// What a quantile is, as NumPy's default method has it, and how to find one among keys in memory.
#pragma once

#include <span>
#include <vector>

#include "core/extremes.hpp"

namespace cudakit {

/// Where a quantile lies among the sorted values: `share` of the way from one to the next.
struct Between {
  std::uint64_t below;
  std::uint64_t above;
  double share;

  /// `n` is not 0.
  Between(double percent, std::uint64_t n);

  [[nodiscard]] double interpolate(double low, double high) const;
};

/// Ascending, each once.
std::vector<std::uint64_t> ranks_for(std::span<const double> percents, std::uint64_t n);

/// Moves to each of the ascending `ranks` the key that sorting would put there.
void place_ranks(std::span<std::uint64_t> keys, std::span<const std::uint64_t> ranks);

double value_of_key(std::uint64_t key, DType dtype);

}  // namespace cudakit
