#pragma once

#include <string>

#include "base/threads/thread_pool.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

/// Describes the first wrong element of `job.out`, counting from `first`; empty if there is none.
std::string find_mismatch(const ElementwiseJob& job, ThreadPool& pool, std::uint64_t first = 0);
std::string find_mismatch(const WeightedJob& job, ThreadPool& pool, std::uint64_t first = 0);

}  // namespace cudakit
