// From medians to an answer.
#pragma once

#include <span>

#include "sweep/sweep.hpp"

namespace cudakit::sweep {

/// As it is ranked. Infinite if it was not timed.
double median_of(const Row& row);

/// That median, with what it may be off by.
Measurement ranked_time_of(const Row& row);

/// The share of a median within which another ties with it, however quiet both are.
double least_margin(const Measurement& time);

/// How far apart two medians can be, as a share of the first, and still tie.
double tie_margin(const Measurement& first, const Measurement& second);

/// Sets the bandwidth of each timed row, and marks the best of each size.
void rank(SweepReport& report);

/// The one to use among rows of one size: of those that tie, the program's own or else the nearest
/// to 256 threads, so that the answer stays the same from run to run. Null if none was timed.
const Row* winner_of(std::span<const Row> rows);

}  // namespace cudakit::sweep
