#pragma once

#include "block/threads.cuh"
#include "launchers.cuh"

namespace cudakit::kernels {

/// Looks a thread's colour samples up in the table, and counts those that clip.
template <class Sample>
struct ToneLookUp {
  const Sample* table;
  KeptRange kept;
  unsigned long long clipped = 0;

  __device__ explicit ToneLookUp(const DeviceTone& tone)
      : table(static_cast<const Sample*>(tone.table)), kept(tone.kept) {}

  __device__ Sample operator()(Sample sample, bool alpha) {
    if (alpha) return sample;
    clipped += kept.clips(sample) ? 1 : 0;
    return table[sample];
  }

  /// One atomic for the whole block, all of which must call.
  __device__ void flush(unsigned long long* total) const {
    const unsigned long long sum = block_sum(clipped);
    if (thread_in_block() == 0 && sum != 0) atomicAdd(total, sum);
  }
};

__device__ inline std::size_t sample_count(ImageShape shape) {
  return std::size_t{shape.width} * shape.height * shape.channels;
}

}  // namespace cudakit::kernels
