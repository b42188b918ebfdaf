// Where a kernel's launch rests on a guess that may well be wrong.
#pragma once

#include "sweep/subjects/kernel/kernel_plan.hpp"

namespace cudakit::sweep {

/// Of a row that is ok. Each names the option that settles it.
std::vector<std::string> warn_of_guesses(const KernelPlan& plan, const Row& row);

}  // namespace cudakit::sweep
