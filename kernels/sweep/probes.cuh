// The kernels with which a sweep times and checks cudakit's own. Each function returns one.
#pragma once

#include "launchers.cuh"

namespace cudakit::kernels {

using EvictKernel = Kernel<Input, Count, unsigned*>;
using GateKernel = Kernel<const volatile int*>;
using CompareKernel = Kernel<Input, Input, std::uint8_t, Count, unsigned*>;

EvictKernel evict_cache();
GateKernel gate();
/// Sets the flag if two arrays of bytes differ. Where the second is null, the byte stands in for
/// it.
CompareKernel find_difference();

}  // namespace cudakit::kernels
