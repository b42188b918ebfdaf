// An exact sum where cub::DeviceReduce::Sum would stand: of an array that is on the GPU already.
#include <cudakit/cudakit.hpp>
#include <iostream>

__global__ void fill(float* values, std::size_t n) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  // The large ones cancel, and a sum in floats loses the ones among them.
  if (i < n) values[i] = i % 3 == 0 ? 1e30F : (i % 3 == 1 ? 1 : -1e30F);
}

int main() try {
  constexpr std::size_t n = 3'000'000;
  float* values = nullptr;
  if (const cudaError_t status = cudaMalloc(&values, n * sizeof(float)); status != cudaSuccess) {
    std::cerr << cudaGetErrorString(status) << '\n';
    return static_cast<int>(cudakit::ErrorKind::gpu);
  }
  fill<<<(n + 255) / 256, 256>>>(values, n);

  // cudakit sees where the pointer leads, waits for the kernel, and copies nothing.
  const cudakit::Elements array(values, n, cudakit::DType::f32);
  cudakit::scale(array, 2, {values, n, cudakit::DType::f32});
  const cudakit::Report report =
      cudakit::statistics(array, {{cudakit::Reduction::sum, cudakit::Percentile{50}}});
  if (report.vector) {
    for (const cudakit::Value& value : report.vector->values)
      std::cout << value.name << ' ' << value.text << '\n';  // sum 2000000, p50 2
  }
  cudaFree(values);
} catch (const cudakit::Error& error) {
  std::cerr << error.what() << '\n';
  return static_cast<int>(error.kind());
}
