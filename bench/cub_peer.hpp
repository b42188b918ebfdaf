// CUB's versions of the operations, behind plain functions because CUB is slow to compile.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace cudakit::bench {

struct CubScratch {
  void* memory;
  std::size_t bytes;
};

cudaError_t cub_add(const float* a, const float* b, float* out, int n, cudaStream_t stream);
cudaError_t cub_scale(const float* a, float factor, float* out, int n, cudaStream_t stream);
cudaError_t cub_sum(CubScratch scratch, const float* in, float* out, int n, cudaStream_t stream);
cudaError_t cub_sum(CubScratch scratch, const double* in, double* out, int n, cudaStream_t stream);
cudaError_t cub_min(CubScratch scratch, const float* in, float* out, int n, cudaStream_t stream);
cudaError_t cub_max(CubScratch scratch, const float* in, float* out, int n, cudaStream_t stream);
cudaError_t cub_sort(CubScratch scratch, const float* in, float* out, int n, cudaStream_t stream);

}  // namespace cudakit::bench
