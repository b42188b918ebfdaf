// Naming and grouping a sweep's rows.
#pragma once

#include <span>

#include "sweep/sweep.hpp"

namespace cudakit::sweep {

const char* name_of(RowStatus status);
const char* name_of(CheckedBy check);

/// "256", "16x16" or "8x8x4".
std::string format_extent(const Sides& extent);
/// "1000000", "640x480" or "64x64x16".
std::string format_size(const Size& size);
/// The kernel, and any macros.
std::string series_of(const Row& row);
/// "a, b and c".
std::string listed(std::vector<std::string> items);

/// Rows of one size compete, except that each kernel of a program has a job of its own.
bool compete(const Row& a, const Row& b);

/// The runs of rows that compete.
template <class Rows>
auto by_contest(Rows& rows) {
  std::vector<decltype(std::span(rows))> groups;
  for (std::size_t first = 0, end = 1; end <= rows.size(); ++end) {
    if (end < rows.size() && compete(rows[end], rows[first])) continue;
    groups.push_back(std::span(rows).subspan(first, end - first));
    first = end;
  }
  return groups;
}

}  // namespace cudakit::sweep
