#include "array/statistics/quantiles.hpp"

#include <algorithm>
#include <cmath>

namespace cudakit {
namespace {

/// `keys` start at rank `first`.
void place_from(std::span<std::uint64_t> keys, std::uint64_t first,
                std::span<const std::uint64_t> ranks) {
  if (ranks.empty()) return;
  const std::size_t middle = (ranks.size() - 1) / 2;
  const std::size_t at = ranks[middle] - first;
  if (at == 0) {
    std::iter_swap(keys.begin(), std::ranges::min_element(keys));
  } else {
    std::ranges::nth_element(keys, keys.begin() + static_cast<std::ptrdiff_t>(at));
  }
  place_from(keys.first(at), first, ranks.first(middle));
  place_from(keys.subspan(at + 1), first + at + 1, ranks.subspan(middle + 1));
}

}  // namespace

Between::Between(double percent, std::uint64_t n) {
  const double place = static_cast<double>(n - 1) * (percent / 100);
  below = std::min(static_cast<std::uint64_t>(place), n - 1);
  share = place - std::floor(place);
  above = share == 0 ? below : std::min(below + 1, n - 1);
}

double Between::interpolate(double low, double high) const {
  if (low == high) return low;
  const double step = high - low;
  // Here NumPy gives NaN, even between 1 and infinity.
  if (!std::isfinite(step)) return low * (1 - share) + high * share;
  return share < 0.5 ? low + step * share : high - step * (1 - share);
}

std::vector<std::uint64_t> ranks_for(std::span<const double> percents, std::uint64_t n) {
  std::vector<std::uint64_t> ranks;
  for (const double percent : percents) {
    const Between between(percent, n);
    ranks.insert(ranks.end(), {between.below, between.above});
  }
  std::ranges::sort(ranks);
  ranks.erase(std::ranges::unique(ranks).begin(), ranks.end());
  return ranks;
}

void place_ranks(std::span<std::uint64_t> keys, std::span<const std::uint64_t> ranks) {
  place_from(keys, 0, ranks);
}

double value_of_key(std::uint64_t key, DType dtype) {
  return with_type(dtype, [&]<class T>(T) { return cast<double>(from_radix_key<T>(key)); });
}

}  // namespace cudakit
