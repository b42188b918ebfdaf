#pragma once

#include "sweep/sweep.hpp"

namespace cudakit {

/// A line for each kernel that has 1-D blocks, and a heat map for each that has 2-D ones.
std::string to_svg(const sweep::SweepReport& report);

}  // namespace cudakit
