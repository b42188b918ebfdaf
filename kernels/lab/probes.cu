#include "lab/probes.cuh"

#include "block/threads.cuh"

namespace cudakit::kernels {
namespace {

// By reading. Writing would leave the cache dirty, and the timed kernel would pay to clean it.
__global__ void evict(const uint4* buffer, std::size_t count, unsigned* never_written) {
  unsigned bits = 0;
  for (std::size_t i = thread_in_grid(); i < count; i += threads_in_grid()) {
    bits |= buffer[i].x | buffer[i].y | buffer[i].z | buffer[i].w;
  }
  if (bits != 0) *never_written = bits;
}

// It gives up after some milliseconds, since under a profiler the host waits for it to end.
__global__ void wait_at_gate(const volatile int* open) {
  constexpr long long patience = 20'000'000;
  for (const long long start = clock64(); *open == 0 && clock64() - start < patience;) {
  }
}

template <class T>
__device__ bool differ(T a, T b, double tolerance) {
  if (reinterpret_bits<BitsOf<T>>(a) == reinterpret_bits<BitsOf<T>>(b)) return false;
  if (std::is_integral_v<T> || tolerance == 0) return true;
  if (is_nan(a) && is_nan(b)) return false;
  const auto x = cast<double>(a);
  const auto y = cast<double>(b);
  return !isfinite(x - y) || fabs(x - y) > tolerance * fmax(1.0, fmax(fabs(x), fabs(y)));
}

template <class T>
__global__ void differences(const T* a, const T* b, Generator generator, std::size_t n,
                            double tolerance, Differences* found) {
  Differences mine;
  for (std::size_t i = thread_in_grid(); i < n; i += threads_in_grid()) {
    if (!differ(a[i], b != nullptr ? b[i] : generator.at<T>(i), tolerance)) continue;
    if (mine.end == 0) mine.first = i;
    mine.end = i + 1;
  }
  if (mine.end == 0) return;
  atomicMin(&found->first, mine.first);
  atomicMax(&found->end, mine.end);
}

}  // namespace

EvictKernel evict_cache() {
  return EvictKernel::of(evict);
}

GateKernel gate() {
  return GateKernel::of(wait_at_gate);
}

CompareKernel find_differences(DType dtype) {
  return with_type(dtype, []<class T>(T) { return CompareKernel::of(differences<T>); });
}

}  // namespace cudakit::kernels
