// The kernels with which a sweep prepares and checks a launch. Each function returns one.
#pragma once

#include "launchers.cuh"

namespace cudakit::kernels {

using EvictKernel = Kernel<Input, Count, unsigned*>;
using GateKernel = Kernel<const volatile int*>;

EvictKernel evict_cache();
GateKernel gate();

/// The elements in which two arrays differ lie in [first, end). It starts as {~0, 0}.
struct Differences {
  unsigned long long first = ~0ULL;
  unsigned long long end = 0;

  [[nodiscard]] bool any() const { return end > 0; }
};

using CompareKernel = Kernel<Input, Input, Generator, Count, double, Differences*>;

/// Where the second array is null, the generator stands in for it. The double is a tolerance.
CompareKernel find_differences(DType dtype);

}  // namespace cudakit::kernels
