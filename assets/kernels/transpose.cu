// Two ways to transpose a matrix. Try each with --entry.
#define TILE 16

// Reads along rows, so it must write down columns: a warp's writes are far apart.
__global__ void naive(const float* in, float* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[x * height + y] = in[y * width + x];
}

// Turns each tile round in shared memory, so that both its reads and its writes run along rows.
__global__ void tiled(const float* in, float* out, int width, int height) {
  __shared__ float tile[TILE][TILE + 1];  // The spare column puts each row in another bank.
  int x = blockIdx.x * TILE + threadIdx.x;
  int y = blockIdx.y * TILE + threadIdx.y;
  if (x < width && y < height) tile[threadIdx.y][threadIdx.x] = in[y * width + x];
  __syncthreads();
  x = blockIdx.y * TILE + threadIdx.x;
  y = blockIdx.x * TILE + threadIdx.y;
  if (x < height && y < width) out[y * height + x] = tile[threadIdx.x][threadIdx.y];
}
