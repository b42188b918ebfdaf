// Checks and times the rows of kernels that have no program. Each is held to the guard zones, and
// then to a reference or, with none, to what the other rows give.
#pragma once

#include "sweep/subjects/kernel/file_plan.hpp"

namespace cudakit::sweep {

void sweep_kernels(std::vector<Row>& rows, const FilePlan& plan, const SweepRequest& request,
                   const Nvcc& nvcc, const gpu::Properties& device, bool verifying);

}  // namespace cudakit::sweep
