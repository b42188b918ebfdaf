#include "base/text/spelling.hpp"

#include <algorithm>
#include <numeric>

#include "base/text/text.hpp"

namespace cudakit {
namespace {

/// Insertions, deletions and replacements; two letters that changed places count as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

std::optional<std::string> nearest_to(std::string_view word,
                                      const std::vector<std::string>& candidates) {
  const auto bare = [](std::string_view name) {
    return lower_case(name.substr(std::min(name.find_first_not_of('-'), name.size()), 64));
  };
  const std::string typed = bare(word);
  std::optional<std::string> nearest;
  std::size_t least = (typed.size() == 2 ? 1 : typed.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const std::string name = bare(candidate);
    // "brighten" for "brighten-image", or "--block-size" for "--block".
    const bool shares_a_start = std::min(name.size(), typed.size()) >= 3 &&
                                (name.starts_with(typed) || typed.starts_with(name));
    const std::size_t distance =
        std::min(edit_distance(typed, name), shares_a_start ? 1 : SIZE_MAX);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace cudakit
