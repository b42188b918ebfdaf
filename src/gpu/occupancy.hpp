// How full a launch keeps the GPU, and what stops it being fuller. Arithmetic only.
#pragma once

#include "gpu/gpu.hpp"

namespace cudakit::gpu {

/// Sets the occupancy of a launch whose block, registers and shared memory are known, from how many
/// of its blocks CUDA says that a multiprocessor holds.
void describe_occupancy(const Properties& device, int resident_blocks, LaunchReport& launch);

/// Lowers it, if the grid has too few blocks to fill the GPU even once.
void limit_occupancy_to_grid(const Properties& device, LaunchReport& launch);

/// Why the block cannot launch, given the most threads that CUDA allows the kernel. Empty if it
/// can.
std::string name_exceeded_limit(const Properties& device, int most_threads,
                                const LaunchReport& launch);

}  // namespace cudakit::gpu
