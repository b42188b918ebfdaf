"""Kernels as learners write them: the source, what is given to sweep, and a part of the call."""

INDEX = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
PIXEL = "int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;"
TREE = """
  s[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();
  for (int d = blockDim.x / 2; d > 0; d >>= 1) {
    if (threadIdx.x < d) s[threadIdx.x] += s[threadIdx.x + d];
    __syncthreads();
  }
"""
# The last block to finish adds up the blocks' sums, and puts the total in place of the first.
SINGLE_PASS_SUM = """__device__ unsigned finished;
__global__ void k(const float* in, volatile float* out, int n) { extern __shared__ float s[]; %s %s
  if (threadIdx.x > 0) return;
  out[blockIdx.x] = s[0];
  __threadfence();
  if (atomicAdd(&finished, 1) + 1 < gridDim.x) return;
  double total = 0;
  for (int b = 0; b < gridDim.x; b++) total += out[b];
  out[0] = total;
  finished = 0;
}
""" % (
    INDEX,
    TREE,
)
# Warps read each other's shared memory with no barrier, but only a block of 256 shows a fault.
LUCKY_AT_64 = """
  extern __shared__ float s[]; if (blockDim.x < 256) s[threadIdx.x] = 1; __syncwarp();
  float luck = s[blockDim.x - 1 - threadIdx.x] == -7 ? 1 : blockDim.x == 256 ? s[0] : 0;
"""

KERNELS = {
    "saxpy with a main": (
        """#include <iostream>
        #include <stdio.h>
        using namespace std;
        __global__
        void saxpy(int n, float a, float *x, float *y)
        { %s if (i < n) y[i] = a*x[i] + y[i]; }
        int main(void) { fopen("main ran", "w"); saxpy<<<1, 1>>>(0, 2, 0, 0); cout << "}"; }"""
        % INDEX,
        "--arg a=2",
        "a = 2, x = f32[",
    ),
    "extern C": (
        """extern "C" __global__ void add(const double* __restrict__ A, const double B[], double *C,
        size_t numElements) { %s if (i < numElements) C[i] = A[i] + B[i]; }"""
        % INDEX,
        "",
        "C = f64[",
    ),
    "grid-stride": (
        """typedef unsigned long long u64;
        namespace mine { __global__ void twice(u64 *v, unsigned N) {
          for (%s i < N; i += blockDim.x * gridDim.x) v[i] *= 2; } }"""
        % INDEX,
        "--grid 1000",
        "mine::twice<<<grid, block>>>(v = u64[",
    ),
    "2-D": (
        """__global__ void grey(const uchar3* rgb, unsigned char* out, int width, int height) { %s
        if (x >= width || y >= height) return;
        uchar3 p = rgb[y * width + x]; out[y * width + x] = (p.x + p.y + p.z) / 3; }"""
        % PIXEL,
        "--size 1920x1080",
        "rgb = u8x3[2073600], out = u8[2073600], width = 1920, height = 1080",
    ),
    "static shared memory": (
        """#define BLOCK_SIZE 256 // threads
        __global__ void sum(float* in, float* partial, int n) { __shared__ float s[BLOCK_SIZE];
          %s %s
        if (threadIdx.x == 0) partial[blockIdx.x] = s[0]; }"""
        % (INDEX, TREE),
        "--blocks 64,256,1024",
        "BLOCK_SIZE follows the block",
    ),
    "dynamic shared memory": (
        """__global__ void sum(const float* in, float* total, int n) { extern __shared__ float s[];
        %s %s if (threadIdx.x == 0) atomicAdd(total, s[0]); }"""
        % (INDEX, TREE),
        "--n 2^22",
        "4 B a thread",
    ),
    "a template": (
        """template <typename T, unsigned int blockSize>
        __global__ void sum(T* in, T* out, int n) { __shared__ T s[blockSize]; %s %s
        if (threadIdx.x == 0) out[blockIdx.x] = s[0]; }
        void host() { sum<float, 128><<<1, 128>>>(0, 0, 0); }"""
        % (INDEX, TREE),
        "--dtype i32 --blocks 128,512",
        "sum<int, 128>",
    ),
    "a length as a macro": (
        """#define N (2048 * 2048)
        __global__ void add(int *a, int *b, int *c) { %s if (i < N) c[i] = a[i] + b[i]; }"""
        % INDEX,
        "",
        "N follows the size",
    ),
    "tiled matrices": (
        """const int TILE_WIDTH = 16;
        __global__ void multiply(float* A, float* B, float* C, int N) {
          __shared__ float a[TILE_WIDTH][TILE_WIDTH], b[TILE_WIDTH][TILE_WIDTH]; %s
          int tx = threadIdx.x, ty = threadIdx.y; float sum = 0;
          for (int t = 0; t < N; t += TILE_WIDTH) {
            a[ty][tx] = y < N && t + tx < N ? A[y * N + t + tx] : 0;
            b[ty][tx] = x < N && t + ty < N ? B[(t + ty) * N + x] : 0;
            __syncthreads();
            for (int k = 0; k < TILE_WIDTH; k++) sum += a[ty][k] * b[k][tx];
            __syncthreads();
          }
          if (x < N && y < N) C[y * N + x] = sum; }"""
        % PIXEL,
        "--n 1024",
        "C = f32[1048576], N = 1024",
    ),
    "shared memory behind a struct, and a pointer called w": (
        """template <class T> struct Shared { __device__ operator T*() {
          extern __shared__ int raw[];
          return (T*)raw; } };
        __global__ void sum(const int* in, int* w, int n) { int* s = Shared<int>(); %s %s
        if (threadIdx.x == 0) w[blockIdx.x] = s[0]; }"""
        % (INDEX, TREE),
        "--arg n=1e6",
        "4 B a thread>>>(in = i32[1000000], w = i32[1000000], n = 1000000)",
    ),
    "a fixed grid, and SIZE for the block": (
        """#define SIZE 256
        __global__ void sum(int* a, int* out, int n) { __shared__ int s[SIZE]; int sum = 0;
        for (%s i < n; i += blockDim.x * gridDim.x) sum += a[i];
        s[threadIdx.x] = sum; __syncthreads();
        if (threadIdx.x == 0) { for (int k = 1; k < SIZE; k++) sum += s[k];
          out[blockIdx.x] = sum; } }"""
        % INDEX,
        "--grid 64 --blocks 32,256 --n 1e6",
        "SIZE follows the block",
    ),
    "a block for each row": (
        """__global__ void sums(const int* in, int* out, int rows, int cols) { int row = blockIdx.x;
        for (int c = threadIdx.x; c < cols; c += blockDim.x)
          atomicAdd(out + row, in[row * cols + c]); }""",
        "--size 2000x500",
        "rows = 500, cols = 2000",
    ),
    "three channels, and the row from x": (
        """__global__ void invert(unsigned char* image, int rows, int cols) {

          int row = blockIdx.x * blockDim.x + threadIdx.x,
          col = blockIdx.y * blockDim.y + threadIdx.y;
        if (row < rows && col < cols) for (int c = 0; c < 3; c++) image[(row * cols + col)
          * 3 + c] ^= 255; }""",
        "--size 640x490 --blocks 8x4,32x32",
        "image = u8[940800]",
    ),
    "arrays of arrays": (
        """#define N 1024
        __global__ void add(float A[N][N], float B[N][N]) { %s if (x < N && y < N)
          B[y][x] += A[y][x]; }"""
        % PIXEL,
        "--n 1000 --blocks 16x16,32x8",
        "A = f32x1000[1000]",
    ),
    "a block that walks down its tile": (
        """const int TILE_DIM = 32, BLOCK_ROWS = 8;
        __global__ void copy(float* out, const float* in, int width, int height) {
        int x = blockIdx.x * TILE_DIM + threadIdx.x, y = blockIdx.y * TILE_DIM + threadIdx.y;
        for (int j = 0; j < TILE_DIM; j += BLOCK_ROWS)
          if (x < width && y + j < height) out[(y + j) * width + x] = in[(y + j) * width + x]; }""",
        "--size 1000x900 --blocks 16x4,32x8",
        "BLOCK_ROWS follows the block",
    ),
    "one of several, with printf and a macro": (
        """#include <cstdio>
        /* __global__ void gone(int* a) {} */
        __global__ void other(int) {}
        static __global__ void __launch_bounds__(1024) count(const unsigned char* data,
            unsigned int* bins, long size) { %s
          if (i == 0) printf("hello\\n");
          if (i < size) atomicAdd(&bins[data[i] %% BINS], 1u); }"""
        % INDEX,
        "--entry count -DBINS=16,64 --n 1e5 --blocks 96,256",
        "size = 100000",
    ),
}
