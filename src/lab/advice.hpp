// A ranked report, in words.
#pragma once

#include "lab/sweep.hpp"

namespace cudakit::lab {

/// What to use, and why the slow rows are slow: a sentence or two for each size, or for each kernel
/// of a program.
std::vector<std::string> advise(const SweepReport& report);

/// The rows' own, with those of one kind said once.
std::vector<std::string> gather_warnings(const std::vector<Row>& rows);

}  // namespace cudakit::lab
