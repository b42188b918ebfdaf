// Takes a batch's PNG files through the GPU's codec. A few lanes each gather a wave of files,
// upload it, run it, and write it out, so that all of those steps overlap. A file that the GPU does
// not take, for any reason, is simply left pending: the CPU's pass comes next, and has the last
// word.
#pragma once

#include <future>

#include "core/png/codec.hpp"
#include "image/batch/batch.hpp"

namespace cudakit::batch {

/// Ready once CUDA has started; null if there turns out to be no GPU.
using FutureCodec = std::shared_future<png::Codec*>;

/// Throws if CUDA fails. What was done by then stays done.
void run_gpu_pipeline(Batch& batch, const FutureCodec& codec);

}  // namespace cudakit::batch
