// Sweeps and comparisons for a terminal. The lines are safe to print as they are.
#pragma once

#include "report/style.hpp"
#include "report/table.hpp"
#include "sweep/compare.hpp"

namespace cudakit {

/// What was swept, and on what.
Lines describe_subject(const sweep::SweepReport& report);
/// The table, and the advice below it.
Lines describe_sweep(const sweep::SweepReport& report, Style style);
Lines describe_comparison(const sweep::Comparison& comparison, Style style);

}  // namespace cudakit
