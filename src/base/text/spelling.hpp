#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudakit {

/// The candidate that `word` is likeliest a slip for, if any is near enough.
std::optional<std::string> nearest_to(std::string_view word,
                                      const std::vector<std::string>& candidates);

}  // namespace cudakit
