// The results of reduce, for stdout. They are safe to print as they are.
#pragma once

#include <span>

#include "cudakit/report.hpp"
#include "report/table.hpp"

namespace cudakit {

/// A table for several arrays or columns; otherwise a value a line, `labelled` with its name or
/// not. Columns are `aligned` for a terminal, or else parted by tabs.
Lines describe_statistics(const Report& report, bool labelled, bool aligned);

/// Names the first NaN or infinity of each array that has one. Empty if none has.
std::string describe_non_finite(const Report& report);

/// Its `vectors`, or else its `vector`, if it has that.
std::span<const VectorResult> results_in(const Report& report);

}  // namespace cudakit
