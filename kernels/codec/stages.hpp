// A codec is a list of stages, each one launch over a wave: the images that go through together.
// A stage is a class whose object is its team's shared memory, with:
//   name, threads  for the log, and the size of a team
//   phase          which part of the work it belongs to
//   resident       how many teams are to fit a multiprocessor, so one works while another waits
//   teams(wave)    how many it needs; with 0 it is left out
//   run(team, wave, number)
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

/// A wave whose tones are known goes through in one pass. Otherwise the host chooses them between
/// two.
enum Phase : unsigned {
  decoding = 1,
  measuring = 2,
  toning_apart = 4,  ///< For a codec that otherwise applies the tone as it decodes.
  encoding = 8,
  only_pass = decoding | encoding,
  first_pass = decoding | measuring,
  second_pass = toning_apart | encoding,
};

template <class Stage, class Wave>
unsigned teams_in_pass(const Wave& wave) {
  return (wave.pass & Stage::phase) != 0 ? Stage::teams(wave) : 0;
}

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
