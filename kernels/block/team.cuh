// A thread block as the team of team.hpp.
#pragma once

#include "block/threads.cuh"

namespace cudakit::kernels {

template <unsigned Threads>
struct BlockTeam {
  static constexpr unsigned size = Threads;
  static constexpr unsigned warps = Threads / warp_threads;

  template <class T>
  struct Private {
    T value;
    __device__ T& operator[](unsigned /*thread*/) { return value; }
  };

  unsigned* of_warp;  ///< Shared memory.

  template <class Step>
  __device__ void each(Step step) const {
    step(threadIdx.x);
    __syncthreads();
  }

  /// It waits first too, since what one thread writes is often what all of them have just read.
  template <class Step>
  __device__ void alone(Step step) const {
    __syncthreads();
    if (threadIdx.x == 0) step();
    __syncthreads();
  }

  template <class Step>
  __device__ void range(unsigned count, Step step) const {
    for (unsigned i = threadIdx.x; i < count; i += size) step(i);
    __syncthreads();
  }

  template <class Step>
  __device__ bool any(Step step) const {
    return __syncthreads_or(step(threadIdx.x)) != 0;
  }

  template <class Step>
  __device__ unsigned min(Step step) const {
    return combine(step(threadIdx.x), [](unsigned a, unsigned b) { return lesser(a, b); });
  }

  template <class Step>
  __device__ unsigned sum(Step step) const {
    return combine(step(threadIdx.x), [](unsigned a, unsigned b) { return a + b; });
  }

  template <class Step>
  __device__ void vote(unsigned* words, Step step) const {
    const unsigned votes = __ballot_sync(~0U, step(threadIdx.x));
    if (threadIdx.x % warp_threads == 0) words[threadIdx.x / warp_threads] = votes;
    __syncthreads();
  }

  __device__ unsigned scan(Private<unsigned>& values) const {
    return prefix(values.value, [](unsigned a, unsigned b) { return a + b; });
  }

  template <class Step>
  __device__ unsigned running_max(Private<unsigned>& before, Step step) const {
    before.value = step(threadIdx.x);
    return prefix(before.value, [](unsigned a, unsigned b) { return greater(a, b); });
  }

 private:
  /// Replaces `value` by those of the threads before, combined. 0 must change nothing.
  template <class Combine>
  __device__ unsigned prefix(unsigned& value, Combine how) const {
    const unsigned lane = threadIdx.x % warp_threads;
    for (unsigned distance = 1; distance < warp_threads; distance *= 2) {
      const unsigned lower = __shfl_up_sync(~0U, value, distance);
      if (lane >= distance) value = how(lower, value);
    }
    if (lane == warp_threads - 1) of_warp[threadIdx.x / warp_threads] = value;
    const unsigned in_warp = __shfl_up_sync(~0U, value, 1);
    __syncthreads();
    unsigned total = 0;
    for (unsigned warp = 0; warp < warps; ++warp) {
      if (warp == threadIdx.x / warp_threads) value = total;
      total = how(total, of_warp[warp]);
    }
    if (lane > 0) value = how(value, in_warp);
    __syncthreads();
    return total;
  }

  template <class Combine>
  __device__ unsigned combine(unsigned value, Combine how) const {
    value = warp_reduce(value, warp_threads, how);
    if (threadIdx.x % warp_threads == 0) of_warp[threadIdx.x / warp_threads] = value;
    __syncthreads();
    value = of_warp[0];
    for (unsigned warp = 1; warp < warps; ++warp) value = how(value, of_warp[warp]);
    __syncthreads();
    return value;
  }
};

}  // namespace cudakit::kernels
