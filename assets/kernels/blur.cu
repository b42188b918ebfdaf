// A whole program, for `cudakit sweep blur.cu --run`: a struct, constant memory, a halo, and a
// block that is compiled in.
#include <cstdio>

constexpr int columns = 32;
constexpr int rows = 4;

struct Image {
  float* pixels;
  int side;

  [[nodiscard]] __device__ float& at(int x, int y) const {
    return pixels[min(max(y, 0), side - 1) * side + min(max(x, 0), side - 1)];
  }
};

__constant__ float weights[3];

// Down the columns. Each block keeps its rows, and one more at either end, in shared memory.
__global__ void blur(Image in, Image out) {
  __shared__ float tile[rows + 2][columns];
  const int across = static_cast<int>(threadIdx.x);
  const int down = static_cast<int>(threadIdx.y);
  const int x = static_cast<int>(blockIdx.x) * columns + across;
  const int top = static_cast<int>(blockIdx.y) * rows;
  for (int k = down; k < rows + 2; k += rows) tile[k][across] = in.at(x, top + k - 1);
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 3; ++k) sum += weights[k] * tile[down + k][across];
  if (x < out.side && top + down < out.side) out.at(x, top + down) = sum;
}

int main(int count, char** arguments) {
  const int side = count > 1 ? static_cast<int>(std::strtol(arguments[1], nullptr, 10)) : 4096;
  const size_t pixels = static_cast<size_t>(side) * side;
  Image in{nullptr, side};
  Image out{nullptr, side};
  if (cudaMallocManaged(&in.pixels, pixels * sizeof(float)) != cudaSuccess ||
      cudaMallocManaged(&out.pixels, pixels * sizeof(float)) != cudaSuccess)
    return 1;
  for (size_t i = 0; i < pixels; ++i) in.pixels[i] = static_cast<float>(i % 251);
  const float binomial[3]{0.25F, 0.5F, 0.25F};
  cudaMemcpyToSymbol(weights, binomial, sizeof binomial);

  const dim3 block(columns, rows);
  const dim3 grid((side + columns - 1) / columns, (side + rows - 1) / rows);
  blur<<<grid, block>>>(in, out);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  std::printf("%g\n", out.pixels[0]);
}
