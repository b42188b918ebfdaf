// Where a thread stands in its block and grid, and how a block combines its threads' values.
#pragma once

#include <cstddef>

#include "core/host_device.hpp"

namespace cudakit::kernels {

// The products are 64-bit: a grid can hold more than 2^32 threads.
__device__ inline std::size_t thread_in_grid() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline std::size_t threads_in_grid() {
  return std::size_t{gridDim.x} * blockDim.x;
}

__device__ inline unsigned thread_in_block() {
  return threadIdx.y * blockDim.x + threadIdx.x;
}

/// A value as plain registers. Shared memory cannot hold a type that has a constructor.
template <class T>
struct Registers {
  unsigned each[sizeof(T) / 4];
};

/// A shuffle moves one register, so a wider value takes several.
template <class T>
__device__ T shuffle_down(unsigned mask, T value, unsigned distance) {
  auto registers = reinterpret_bits<Registers<T>>(value);
  for (unsigned& word : registers.each) word = __shfl_down_sync(mask, word, distance);
  return reinterpret_bits<T>(registers);
}

/// Combines the values of a warp's first `lanes` threads, all of which must call. Lane 0 gets the
/// result. A shuffle reads another lane's register, so it needs no memory and no barrier.
template <class T, class Combine>
__device__ T warp_reduce(T value, unsigned lanes, Combine combine) {
  const unsigned lane = thread_in_block() % warp_threads;
  const unsigned mask = 0xffffffffU >> (warp_threads - lanes);
  for (unsigned distance = warp_threads / 2; distance > 0; distance /= 2) {
    const T other = shuffle_down(mask, value, distance);
    if (lane + distance < lanes) value = combine(value, other);
  }
  return value;
}

/// Combines the values of a block of any size, all of whose threads must call. Thread 0 gets the
/// result. Two calls with the same `Combine` share memory, and need a barrier between them.
template <class T, class Combine>
__device__ T block_reduce(T value, Combine combine) {
  __shared__ Registers<T> of_warp[largest_block / warp_threads];
  const unsigned threads = blockDim.x * blockDim.y;
  const unsigned thread = thread_in_block();
  const unsigned warp = thread / warp_threads;
  value = warp_reduce(value, min(warp_threads, threads - warp * warp_threads), combine);
  if (thread % warp_threads == 0) of_warp[warp] = reinterpret_bits<Registers<T>>(value);
  __syncthreads();
  const unsigned warps = (threads + warp_threads - 1) / warp_threads;
  return thread < warps ? warp_reduce(reinterpret_bits<T>(of_warp[thread]), warps, combine) : value;
}

template <class T>
__device__ T block_sum(T value) {
  return block_reduce(value, [](T left, T right) { return left + right; });
}

}  // namespace cudakit::kernels
