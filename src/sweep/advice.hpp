// A ranked report, in words.
#pragma once

#include "sweep/sweep.hpp"

namespace cudakit::sweep {

/// What to use, and why the slow rows are slow: a sentence or two for each size.
std::vector<std::string> advise(const SweepReport& report);

/// The rows' own, with those of one kind said once.
std::vector<std::string> gather_warnings(const std::vector<Row>& rows);

}  // namespace cudakit::sweep
