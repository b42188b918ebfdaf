// The kernels with which a sweep prepares and checks a launch. Each function returns one.
#pragma once

#include "core/generator.hpp"

namespace cudakit::kernels {

// (const uint4* buffer, size_t count, unsigned* never_written)
const void* evict_cache();
// (const volatile int* open)
const void* gate();

/// The elements in which two arrays differ lie in [first, end). It starts as {~0, 0}.
struct Differences {
  unsigned long long first = ~0ULL;
  unsigned long long end = 0;

  [[nodiscard]] bool any() const { return end > 0; }
};

// (const T* a, const T* b, Generator if_b_is_null, size_t n, double tolerance, Differences* found)
const void* find_differences(DType dtype);

}  // namespace cudakit::kernels
