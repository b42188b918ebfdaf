#include "sweep/probes.cuh"

#include "block/threads.cuh"
#include "sweep/cold_start.cuh"

namespace cudakit::kernels {
namespace {

__global__ void read_zeros(const uint4* zeros, size_t count, unsigned* never_written) {
  evict(zeros, count, never_written);
}

__global__ void hold_stream(const volatile int* open) {
  wait_at_gate(open);
}

__global__ void any_difference(const std::uint8_t* a, const std::uint8_t* b, std::uint8_t byte,
                               std::size_t n, unsigned* found) {
  for (std::size_t i = thread_in_grid(); i < n; i += threads_in_grid()) {
    if (a[i] == (b != nullptr ? b[i] : byte)) continue;
    atomicOr(found, 1U);
    return;
  }
}

}  // namespace

EvictKernel evict_cache() {
  return EvictKernel::of(read_zeros);
}

GateKernel gate() {
  return GateKernel::of(hold_stream);
}

CompareKernel find_difference() {
  return CompareKernel::of(any_difference);
}

}  // namespace cudakit::kernels
