#include "lab/probes.cuh"

#include "block/threads.cuh"
#include "lab/cold_start.cuh"

namespace cudakit::kernels {
namespace {

template <class T>
__global__ void differences(const T* a, const T* b, Generator generator, std::size_t n,
                            Tolerance tolerance, Differences* found) {
  Differences mine;
  double worst = 0;
  for (std::size_t i = thread_in_grid(); i < n; i += threads_in_grid()) {
    const T other = b != nullptr ? b[i] : generator.at<T>(i);
    if (tolerance.allows(a[i], other)) continue;
    if (mine.count++ == 0) mine.first = i;
    mine.end = i + 1;
    worst = fmax(worst, tolerance.deviation(cast<double>(a[i]), cast<double>(other)));
  }
  if (mine.count == 0) return;
  atomicMin(&found->first, mine.first);
  atomicMax(&found->end, mine.end);
  atomicAdd(&found->count, mine.count);
  // Doubles that are not negative are in the order of their bits.
  atomicMax(reinterpret_cast<unsigned long long*>(&found->worst),
            reinterpret_bits<unsigned long long>(worst));
}

}  // namespace

EvictKernel evict_cache() {
  return EvictKernel::of(evict);
}

SpoilKernel spoil_shared() {
  return SpoilKernel::of(fill_shared);
}

GateKernel gate() {
  return GateKernel::of(wait_at_gate);
}

CompareKernel find_differences(DType dtype) {
  return with_type(dtype, []<class T>(T) { return CompareKernel::of(differences<T>); });
}

}  // namespace cudakit::kernels
