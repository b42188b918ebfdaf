// Sweeps and comparisons for a terminal. The lines are safe to print as they are.
#pragma once

#include "lab/compare.hpp"
#include "report/style.hpp"
#include "report/table.hpp"

namespace cudakit {

/// What was swept, and on what.
Lines describe_subject(const lab::SweepReport& report);
/// The table, and the advice below it.
Lines describe_sweep(const lab::SweepReport& report, Style style);
Lines describe_comparison(const lab::Comparison& comparison, Style style);

}  // namespace cudakit
