// argmin and argmax of an array in Fortran order, without reordering it.
#pragma once

#include "array/outline.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

/// `chunk` holds the stored elements from `first`, and `found` has their extremes' first places
/// in it. Adds those to `best`, each at the lowest index in C order of any element that ties.
void merge_in_c_order(const Places& found, const ReduceJob& chunk, std::uint64_t first,
                      const Shape& shape, Places& best);

}  // namespace cudakit
