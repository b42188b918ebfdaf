// What goes before a launch. It includes nothing, since users' programs are built with it
// too.
#pragma once

namespace cudakit::kernels {

// By reading. Writing would leave the cache dirty, and the timed kernel would pay to clean it.
static __global__ void evict(const uint4* buffer, size_t count, unsigned* never_written) {
  unsigned bits = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    bits |= buffer[i].x | buffer[i].y | buffer[i].z | buffer[i].w;
  }
  if (bits != 0) *never_written = bits;
}

// Shared memory keeps what the last kernel left there, which can be just what a faulty one lacks.
static __global__ void fill_shared(unsigned word, unsigned bytes) {
  extern __shared__ unsigned all_of_it[];
  volatile unsigned* words = all_of_it;
  for (unsigned i = threadIdx.x; i < bytes / 4; i += blockDim.x) words[i] = word;
}

// It gives up after some milliseconds, since under a profiler the host waits for it to end.
static __global__ void wait_at_gate(const volatile int* open) {
  constexpr long long patience = 20'000'000;
  for (const long long start = clock64(); *open == 0 && clock64() - start < patience;) {
  }
}

}  // namespace cudakit::kernels
