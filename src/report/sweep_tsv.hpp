// Sweeps and comparisons for a pipe or a file: one header line, with the JSON report's names and
// units, and then a line for each row. A cell that does not apply is empty.
#pragma once

#include "report/table.hpp"
#include "sweep/compare.hpp"

namespace cudakit {

Lines to_tsv(const sweep::SweepReport& report);
Lines to_tsv(const sweep::Comparison& comparison);

}  // namespace cudakit
