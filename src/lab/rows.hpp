// Naming and grouping a sweep's rows.
#pragma once

#include <span>

#include "lab/sweep.hpp"

namespace cudakit::lab {

const char* name_of(RowStatus status);

/// "256" or "16x16".
std::string format_extent(const std::array<std::uint64_t, 3>& extent);
/// "1000000" or "640x480".
std::string format_size(const Size& size);
/// The kernel, and any macros.
std::string series_of(const Row& row);

/// The runs of rows that have one size.
template <class Rows>
auto by_size(Rows& rows) {
  std::vector<decltype(std::span(rows))> groups;
  for (std::size_t first = 0, end = 1; end <= rows.size(); ++end) {
    if (end < rows.size() && rows[end].size == rows[first].size) continue;
    groups.push_back(std::span(rows).subspan(first, end - first));
    first = end;
  }
  return groups;
}

}  // namespace cudakit::lab
