// Kernels that prepare a launch of the ladder.
#include "core/generator.hpp"
#include "ladder/entries.cuh"
#include "ladder/threads.cuh"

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

const void* generate(const Variant& variant) {
  return with_type(variant.dtype, []<class T>(T) { return entry(fill<T>); });
}

const void* delay() {
  return entry(spin);
}

}  // namespace cudakit::kernels
