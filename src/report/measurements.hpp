// What brighten-image measured, as a table with a row for each file.
#pragma once

#include "cudakit/report.hpp"
#include "report/table.hpp"

namespace cudakit {

/// `with_adjustment` adds what would be chosen, and what that would give.
Lines describe_measurements(const Report& report, bool with_adjustment, bool for_terminal);

}  // namespace cudakit
