// A stand-in for the CUDA driver and CUPTI that runs kernels on the CPU, so that sweeps are tested
// with no GPU, the agent included. It shows their logic, and nothing about a real driver.
// This is what the simulated driver offers to the code that bin/nvcc compiles.
#pragma once

#include <cstddef>

namespace simulator {

struct Index {
  unsigned x, y, z;
};

extern Index thread_index, block_index, block_sides, grid_sides;
extern char shared_memory[];

using Invoke = void (*)(void* kernel, void** arguments);

/// Returns the handle that the runtime would launch it by, which is a CUkernel.
void* add_kernel(void* kernel, Invoke invoke, const std::size_t* sizes, std::size_t count);

/// A warp runs on until all of its threads have ended or wait for the block. So one that needs
/// another warp's work, and does not wait for it, goes without.
void barrier(bool is_for_the_block);
/// The place of the variables of the source's nth __shared__.
void* static_shared(int nth, std::size_t bytes);
/// Nanoseconds on the simulated clock. Each call takes a microsecond.
long long read_clock();

/// While a stream is captured, launches are kept for replay() and do not run.
void set_capturing(bool is_capturing);
void replay();

}  // namespace simulator
