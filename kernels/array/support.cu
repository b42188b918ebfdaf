// Kernels that prepare the launch of another.
#include "block/threads.cuh"
#include "launchers.cuh"

namespace cudakit::kernels {
namespace {

template <class T>
__global__ void fill(T* out, std::size_t n, Generator generator) {
  for (std::size_t i = thread_in_grid(); i < n; i += threads_in_grid()) {
    out[i] = generator.at<T>(i);
  }
}

__global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

}  // namespace

GenerateKernel generate(DType dtype) {
  return with_type(dtype, []<class T>(T) { return GenerateKernel::of(fill<T>); });
}

Kernel<long long> spin_for_cycles() {
  return Kernel<long long>::of(spin);
}

}  // namespace cudakit::kernels
