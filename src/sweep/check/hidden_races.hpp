// A race between a block's warps need not change a result, so a row can pass by luck.
#pragma once

#include <span>

#include "sweep/sweep.hpp"

namespace cudakit::sweep {

/// Whether the row's block has several warps, and shared memory for them to race in.
bool has_warps_that_share(const Row& row);

/// For rows of one kernel, which may have been written for a single warp. If a block of several
/// warps failed with a result that changes between runs, no other such block is trusted.
void distrust_several_warps(std::span<Row* const> rows);

}  // namespace cudakit::sweep
