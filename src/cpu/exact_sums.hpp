// Exact sums of up to 2^15 elements, on one thread.
#pragma once

#include "ops/jobs.hpp"

namespace cudakit::cpu {

void add_sum(const ReduceJob& job, ExactSum& sum);
void add_squares(const ReduceJob& job, ExactSquares& squares);

}  // namespace cudakit::cpu
