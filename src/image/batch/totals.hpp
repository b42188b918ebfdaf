#pragma once

#include "base/log.hpp"
#include "cudakit/report.hpp"

namespace cudakit::batch {

/// Adds one file's report to the batch's. Time always counts; pixels only if it was `written`.
void add_to_totals(Report& totals, const Report& part, bool written);

void log_outcome(const FileReport& file, Log& log);

}  // namespace cudakit::batch
