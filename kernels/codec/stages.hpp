// A codec is a list of stages, each one launch over a wave: the images that go through together.
// A stage is a class whose object is its team's shared memory, with:
//   name, threads    for the log, and the size of a team
//   resident         how many teams are to fit a multiprocessor, so that one works while another
//   waits teams(wave)      how many it needs; with 0 it is left out run(team, wave, number)
#pragma once

#include <span>

#include "core/host_device.hpp"

namespace cudakit {

/// A binary search: how many of the numbers below `count` pass a test that only the first few do.
template <class Test>
CUDAKIT_HOST_DEVICE unsigned count_leading(unsigned count, Test passes) {
  unsigned low = 0;
  for (unsigned high = count; low < high;) {
    const unsigned middle = (low + high) / 2;
    const bool passed = passes(middle);
    low = passed ? middle + 1 : low;
    high = passed ? high : middle;
  }
  return low;
}

}  // namespace cudakit

namespace cudakit::kernels {

template <class... Stages>
struct StageList {};

struct StageKernel {
  const char* name;
  unsigned threads;
  unsigned (*teams)(const void* wave);
  const void* entry;  ///< Takes the wave.
};

/// Each codec's stages.cu defines this for its kind of wave.
template <class Wave>
std::span<const StageKernel> stage_kernels();

}  // namespace cudakit::kernels
