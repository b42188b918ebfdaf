// A fault poisons a CUDA context for good, and an endless kernel can only be killed. So a user's
// kernel runs in a child process, and the parent never starts CUDA.
#pragma once

#include "lab/rig.hpp"

namespace cudakit::lab {

/// As gpu::find_gpu(), but only what a sweep needs of it.
gpu::Properties find_gpu_in_child(int index);

using Measuring = std::function<void(std::vector<Row>&, const SweepRequest&, const LaunchWatch&)>;

/// Runs `measuring` in a child, and takes its rows. If a launch fails or outlasts the time limit,
/// that row is rejected, or warned of if the size was an awkward one, and a new child starts again.
void measure_in_child(std::vector<Row>& rows, const SweepRequest& request,
                      const Measuring& measuring);

}  // namespace cudakit::lab
