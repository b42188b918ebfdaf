// Where a kernel's launch rests on a guess that may well be wrong.
#pragma once

#include "lab/kernel/kernel_plan.hpp"

namespace cudakit::lab {

/// Of a row that is ok. Each names the option that settles it.
std::vector<std::string> doubts_about(const KernelPlan& plan, const Row& row);

}  // namespace cudakit::lab
