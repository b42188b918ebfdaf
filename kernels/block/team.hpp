// Algorithms for a whole thread block are written against a "team": a series of steps, each run by
// every thread, with a barrier after it. On the GPU the team is the block (team.cuh).
// Here one CPU thread plays every part in turn, so tests and fuzzers run the very same code.
#pragma once

#include <array>
#include <utility>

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

  // Steps whose results are combined, and known to every thread afterwards.

  template <class Step>
  [[nodiscard]] bool any(Step step) const {
    return sum([&](unsigned thread) { return step(thread) ? 1U : 0U; }) != 0;
  }

  template <class Step>
  [[nodiscard]] unsigned min(Step step) const {
    unsigned least = ~0U;
    each([&](unsigned thread) { least = lesser(least, step(thread)); });
    return least;
  }

  template <class Step>
  [[nodiscard]] unsigned sum(Step step) const {
    unsigned total = 0;
    each([&](unsigned thread) { total += step(thread); });
    return total;
  }

  /// Gives each thread a bit in `words`: whether its step(thread) is true.
  template <class Step>
  void vote(unsigned* words, Step step) const {
    each([&](unsigned thread) {
      if (thread % 32 == 0) words[thread / 32] = 0;
      words[thread / 32] |= (step(thread) ? 1U : 0U) << thread % 32;
    });
  }

  /// Replaces each thread's value by the sum of those before it. Returns the sum of all.
  unsigned scan(Private<unsigned>& values) const {
    unsigned total = 0;
    for (unsigned& value : values) total += std::exchange(value, total);
    return total;
  }

  /// Gives each thread the greatest step(thread) of those before it, or 0. Returns that of all.
  template <class Step>
  unsigned running_max(Private<unsigned>& before, Step step) const {
    unsigned greatest = 0;
    each([&](unsigned thread) {
      before[thread] = std::exchange(greatest, greater(greatest, step(thread)));
    });
    return greatest;
  }
};

// For what several threads of one step update. The result does not depend on their order.

/// Returns the value before.
CUDAKIT_HOST_DEVICE inline unsigned atomic_add(unsigned& target, unsigned value) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&target, value);
#else
  return std::exchange(target, target + value);
#endif
}

CUDAKIT_HOST_DEVICE inline void atomic_or(unsigned& target, unsigned value) {
#ifdef __CUDA_ARCH__
  atomicOr(&target, value);
#else
  target |= value;
#endif
}

CUDAKIT_HOST_DEVICE inline void atomic_max(unsigned& target, unsigned value) {
#ifdef __CUDA_ARCH__
  atomicMax(&target, value);
#else
  target = greater(target, value);
#endif
}

}  // namespace cudakit
