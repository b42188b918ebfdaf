// Softmax over the rows of a matrix, with a block for each row. Try: sweep softmax.cu --run
#include <cstdio>
#include <vector>

constexpr int threads = 128;

// Combines a value from each thread of the block, whose size is a power of two.
template <class Combine>
__device__ float across_block(float value, Combine combine) {
  __shared__ float partial[threads];
  partial[threadIdx.x] = value;
  for (unsigned half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      partial[threadIdx.x] = combine(partial[threadIdx.x], partial[threadIdx.x + half]);
  }
  __syncthreads();
  const float result = partial[0];
  __syncthreads();  // The next call writes there again.
  return result;
}

__global__ void softmax(const float* in, float* out, int columns) {
  const int first = blockIdx.x * columns;
  float largest = -INFINITY;
  for (int c = threadIdx.x; c < columns; c += threads) largest = fmaxf(largest, in[first + c]);
  largest = across_block(largest, [](float a, float b) { return fmaxf(a, b); });
  float sum = 0;
  for (int c = threadIdx.x; c < columns; c += threads) sum += expf(in[first + c] - largest);
  sum = across_block(sum, [](float a, float b) { return a + b; });
  for (int c = threadIdx.x; c < columns; c += threads)
    out[first + c] = expf(in[first + c] - largest) / sum;
}

int main() {
  constexpr int rows = 2048;
  constexpr int columns = 4096;
  std::vector<float> values(std::size_t{rows} * columns);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(i * 7919 % 101) / 20;
  const std::size_t bytes = values.size() * sizeof(float);
  float* in = nullptr;
  float* out = nullptr;
  cudaMalloc(&in, bytes);
  cudaMalloc(&out, bytes);
  cudaMemcpy(in, values.data(), bytes, cudaMemcpyHostToDevice);
  softmax<<<rows, threads>>>(in, out, columns);
  cudaMemcpy(values.data(), out, bytes, cudaMemcpyDeviceToHost);
  std::printf("%g\n", values[0]);
}
