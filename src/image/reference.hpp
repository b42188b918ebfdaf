// The plain scalar version behind --verify. It shares no code with the table or the kernels.
#pragma once

#include <string>

#include "ops/jobs.hpp"

namespace cudakit {

/// Describes the first sample of `job.out` that is not the adjusted `job.in`; empty if none.
std::string find_mismatch(const ToneJob& job, unsigned depth, const Adjustment& adjustment);

Histogram reference_histogram(const HistogramJob& job);
std::string find_mismatch(const Histogram& found, const Histogram& expected);

}  // namespace cudakit
