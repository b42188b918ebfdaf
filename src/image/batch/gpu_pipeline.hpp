// Runs a batch with a GPU beside the cores. The pool's threads read each file, and either brighten
// it or, if its format's device codec takes it, hand it on. A few lanes each upload a wave of such
// files, run it and have it written, so that all of those steps overlap.
#pragma once

#include "image/batch/batch.hpp"

namespace cudakit::batch {

/// Throws if CUDA fails. What was done by then stays done, and the rest stays pending.
void run_gpu_pipeline(Batch& batch, Backend& cpu, const gpu::FutureDevice& device);

}  // namespace cudakit::batch
