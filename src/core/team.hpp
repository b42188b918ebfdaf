// Algorithms for a whole thread block are written against a "team": a series of steps, each run by
// every thread, with a barrier after it. On the GPU the team is the block (kernels/png/team.cuh).
// Here one CPU thread plays every part in turn, so tests and fuzzers run the very same code.
#pragma once

#include <array>

#include "core/host_device.hpp"

namespace cudakit {

template <unsigned Threads>
struct SerialTeam {
  static constexpr unsigned size = Threads;

  /// A variable of which each thread has its own, indexed by the thread. On the GPU, a register.
  template <class T>
  using Private = std::array<T, Threads>;

  /// step(thread) on every thread.
  template <class Step>
  void each(Step step) const {
    for (unsigned thread = 0; thread < size; ++thread) step(thread);
  }

  /// step() on one thread.
  template <class Step>
  void alone(Step step) const {
    step();
  }

  /// step(i) for every i below `count`, in no particular order.
  template <class Step>
  void range(unsigned count, Step step) const {
    for (unsigned i = 0; i < count; ++i) step(i);
  }
};

}  // namespace cudakit
