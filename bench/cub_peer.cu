#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/functional>

#include "cub_peer.hpp"

namespace cudakit::bench {
namespace {

struct Times {
  float factor;
  __device__ float operator()(float value) const { return value * factor; }
};

}  // namespace

// proclaim_copyable_arguments lets CUB use its fastest method, the bulk copy engine.
cudaError_t cub_add(const float* a, const float* b, float* out, int n, cudaStream_t stream) {
  return cub::DeviceTransform::Transform(
      cuda::std::tuple(a, b), out, n, cuda::proclaim_copyable_arguments(cuda::std::plus<float>()),
      stream);
}

cudaError_t cub_scale(const float* a, float factor, float* out, int n, cudaStream_t stream) {
  return cub::DeviceTransform::Transform(a, out, n,
                                         cuda::proclaim_copyable_arguments(Times{factor}), stream);
}

cudaError_t cub_sum(CubScratch scratch, const float* in, float* out, int n, cudaStream_t stream) {
  return cub::DeviceReduce::Sum(scratch.memory, scratch.bytes, in, out, n, stream);
}

cudaError_t cub_sum(CubScratch scratch, const double* in, double* out, int n, cudaStream_t stream) {
  return cub::DeviceReduce::Sum(scratch.memory, scratch.bytes, in, out, n, stream);
}

cudaError_t cub_min(CubScratch scratch, const float* in, float* out, int n, cudaStream_t stream) {
  return cub::DeviceReduce::Min(scratch.memory, scratch.bytes, in, out, n, stream);
}

cudaError_t cub_max(CubScratch scratch, const float* in, float* out, int n, cudaStream_t stream) {
  return cub::DeviceReduce::Max(scratch.memory, scratch.bytes, in, out, n, stream);
}

cudaError_t cub_sort(CubScratch scratch, const float* in, float* out, int n, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortKeys(scratch.memory, scratch.bytes, in, out, n, 0, 32, stream);
}

}  // namespace cudakit::bench
