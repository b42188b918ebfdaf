// PNG's row filters, in SIMD.
#pragma once

#include <cstddef>
#include <cstdint>

#include "codec/png/filter.hpp"

namespace cudakit::cpu {

struct Row {
  const std::uint8_t* bytes;
  const std::uint8_t* above;  ///< Unfiltered; all zeros for the first row.
  std::size_t size;
  std::size_t pixel_bytes;  ///< 1, 2, 3, 4, 6 or 8.
};

/// unfilter_row() may read this far past the end of either row.
constexpr std::size_t unfilter_overread = 8;

Filter choose_filter(const Row& row);
void filter_row(Filter filter, const Row& row, std::uint8_t* out);
/// `out` may overlap the row, if it starts no later.
void unfilter_row(Filter filter, const Row& row, std::uint8_t* out);

}  // namespace cudakit::cpu
