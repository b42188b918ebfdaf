#pragma once

#include "block/tone_look_up.cuh"

namespace cudakit::kernels {

constexpr unsigned not_counted = ~0U;

/// Which of a histogram's counters sample `i` adds to. Alpha, and what it hides, adds to none.
template <class Sample>
__device__ unsigned counter_of(const Sample* samples, std::size_t i, unsigned channels) {
  const auto channel = static_cast<unsigned>(channels == 3 ? i % 3 : i & (channels - 1));
  if (has_alpha(channels) && (channel == channels - 1 || samples[i | (channels - 1)] == 0))
    return not_counted;
  return channel << 8 * sizeof(Sample) | samples[i];
}

}  // namespace cudakit::kernels
