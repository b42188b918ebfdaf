// What goes before a timed launch, for cudakit's own kernels and for users'.
#pragma once

namespace cudakit::kernels {

// By reading. Writing would leave the cache dirty, and the timed kernel would pay to clean it.
__device__ inline void evict(const uint4* zeros, size_t count, unsigned* never_written) {
  unsigned bits = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    bits |= zeros[i].x | zeros[i].y | zeros[i].z | zeros[i].w;
  }
  if (bits != 0) *never_written = bits;
}

// It gives up after some milliseconds, since under a profiler the host waits for it to end.
__device__ inline void wait_at_gate(const volatile int* open) {
  constexpr long long patience = 20'000'000;
  for (const long long start = clock64(); *open == 0 && clock64() - start < patience;) {
  }
}

}  // namespace cudakit::kernels
