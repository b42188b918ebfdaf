// Sweeps and comparisons for a pipe or a file: one header line, with the JSON report's names and
// units, and then a line for each row. A cell that does not apply is empty.
#pragma once

#include "lab/compare.hpp"
#include "report/table.hpp"

namespace cudakit {

Lines to_tsv(const lab::SweepReport& report);
Lines to_tsv(const lab::Comparison& comparison);

}  // namespace cudakit
