// The plain scalar version behind --verify. It shares only a file's own curve with the table.
#pragma once

#include <string>

#include "ops/jobs.hpp"

namespace cudakit {

/// Describes the first sample of `job.out` that is not the adjusted `job.in`; empty if none.
/// With no `curve`, the samples are sRGB's.
std::string find_mismatch(const ToneJob& job, unsigned depth, const Adjustment& adjustment,
                          const TransferCurve* curve = nullptr);

Histogram reference_histogram(const HistogramJob& job);
std::string find_mismatch(const Histogram& found, const Histogram& expected);

}  // namespace cudakit
