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

/// The parts of the work. A *pass* runs the stages of some of them.
enum Phase : unsigned {
  no_pass = 0,
  decoding = 1,
  storing_pixels = 2,
  measuring = 4,
  adjusting = 8,
  loading_pixels = 16,
  fusing = 32,  ///< From a decoder's own buffers through a fixed tone to its encoder's.
  encoding = 64,
  decoder_pass = decoding | storing_pixels,
  encoder_pass = loading_pixels | encoding,
  fused_pass = decoding | fusing | encoding,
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
