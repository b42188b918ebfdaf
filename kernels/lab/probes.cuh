// The kernels with which a sweep prepares and checks a launch. Each function returns one.
#pragma once

#include "core/tolerance.hpp"
#include "launchers.cuh"

namespace cudakit::kernels {

using EvictKernel = Kernel<Input, Count, unsigned*>;
using GateKernel = Kernel<const volatile int*>;
using SpoilKernel = Kernel<unsigned, unsigned>;

SpoilKernel spoil_shared();
EvictKernel evict_cache();
GateKernel gate();

/// The elements in which two arrays differ lie in [first, end). It starts as {~0, 0}.
struct Differences {
  unsigned long long first = ~0ULL;
  unsigned long long end = 0;
  unsigned long long count = 0;
  double worst = 0;  ///< The largest deviation among them.

  [[nodiscard]] bool any() const { return end > 0; }
};

using CompareKernel = Kernel<Input, Input, Generator, Count, Tolerance, Differences*>;

/// Where the second array is null, the generator stands in for it.
CompareKernel find_differences(DType dtype);

}  // namespace cudakit::kernels
