// A sweep of a whole program: `sweep -- COMMAND`, or `sweep --run`. The program is first left
// alone, to see where its time goes. Then the launches that matter are held and made with other
// blocks, and what cannot be changed so is tried in other builds.
#pragma once

#include "base/log.hpp"
#include "gpu/gpu.hpp"
#include "sweep/sweep.hpp"

namespace cudakit::sweep {

/// Gives the report its rows and advice, and an error if the program failed after a launch. For a
/// dry run `find_device` may give nothing.
void sweep_program(SweepRequest request, const Options& options, unsigned threads, Log& log,
                   const std::function<std::optional<gpu::Properties>()>& find_device,
                   SweepReport& report);

}  // namespace cudakit::sweep
