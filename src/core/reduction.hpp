#pragma once

#include <array>
#include <string_view>

#include "cudakit/vector.hpp"

namespace cudakit {

/// In the order of the enum.
constexpr std::array<std::string_view, 4> reduction_names{"sum", "mean", "min", "max"};

constexpr std::string_view name_of(Reduction reduction) {
  return reduction_names[static_cast<std::size_t>(reduction)];
}

constexpr bool needs_sum(Reduction reduction) {
  return reduction == Reduction::sum || reduction == Reduction::mean;
}

}  // namespace cudakit
