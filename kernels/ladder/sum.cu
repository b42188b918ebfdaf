// The three classic sums, in working precision. Each leaves one sum for each block, so its
// rounding, and with it the result, depends on the block size. array/reduce.cu has the last rung.
#include "block/threads.cuh"
#include "core/block_sum.hpp"
#include "launchers.cuh"

namespace cudakit::kernels {
namespace {

/// Shared memory with one element for each thread, zero past the end of the input.
template <class T>
__device__ Working<T>* load_block(const T* in, std::size_t n) {
  extern __shared__ uint4 shared[];
  auto* values = reinterpret_cast<Working<T>*>(shared);
  values[threadIdx.x] = thread_in_grid() < n ? cast<Working<T>>(in[thread_in_grid()]) : 0;
  __syncthreads();
  return values;
}

// Rung 1: a tree in shared memory, neighbours first. The threads that add are spread over all the
// warps, so every warp runs every step with most lanes idle, and pays for a slow modulo too.
template <class T>
__global__ void __launch_bounds__(largest_block)
    interleaved(const T* in, std::size_t n, BlockSum<T>* sum_of_block) {
  Working<T>* values = load_block(in, n);
  const unsigned thread = threadIdx.x;
  for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
    if (thread % (2 * distance) == 0 && thread + distance < blockDim.x) {
      values[thread] += values[thread + distance];
    }
    __syncthreads();
  }
  if (thread == 0) sum_of_block[blockIdx.x] = BlockSum<T>{values[0]};
}

// Rung 2: fold the upper half onto the lower. The threads that add are now side by side, so whole
// warps drop out, and those that remain meet no bank conflicts.
template <class T>
__global__ void __launch_bounds__(largest_block)
    sequential(const T* in, std::size_t n, BlockSum<T>* sum_of_block) {
  Working<T>* values = load_block(in, n);
  const unsigned thread = threadIdx.x;
  for (unsigned left = blockDim.x; left > 1;) {
    const unsigned half = (left + 1) / 2;  // Rounded up: a block need not be a power of two.
    if (thread + half < left) values[thread] += values[thread + half];
    left = half;
    __syncthreads();
  }
  if (thread == 0) sum_of_block[blockIdx.x] = BlockSum<T>{values[0]};
}

// Rung 3: each thread first sums many elements in a register, so the tree is climbed once for
// thousands of them. The tree uses warp shuffles: one barrier, instead of one for each level.
template <class T>
__global__ void __launch_bounds__(largest_block)
    shuffle(const T* in, std::size_t n, BlockSum<T>* sum_of_block) {
  using Sum = std::conditional_t<std::is_integral_v<T>, __int128_t, Working<T>>;
  Sum sum = 0;
  for (std::size_t i = thread_in_grid(); i < n; i += threads_in_grid()) sum += cast<Sum>(in[i]);
  sum = block_sum(sum);
  if (threadIdx.x == 0) sum_of_block[blockIdx.x] = BlockSum<T>{sum};
}

}  // namespace

BlockSumKernel sum_rung(std::string_view name, DType dtype) {
  return with_type(dtype, [&]<class T>(T) {
    if (name == "interleaved") return BlockSumKernel::of(interleaved<T>);
    if (name == "sequential") return BlockSumKernel::of(sequential<T>);
    if (name == "shuffle") return BlockSumKernel::of(shuffle<T>);
    return BlockSumKernel{};
  });
}

}  // namespace cudakit::kernels
