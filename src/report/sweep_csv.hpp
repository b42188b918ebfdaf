#pragma once

#include "sweep/sweep.hpp"

namespace cudakit {

/// A header, and a line for each row. No spreadsheet takes a cell of it for a formula.
std::string to_csv(const sweep::SweepReport& report);

}  // namespace cudakit
