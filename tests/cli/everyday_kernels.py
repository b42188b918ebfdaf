"""One short kernel of each kind that people tune, with the command that sweeps it."""

from pathlib import Path

import numpy as np
from learners import INDEX, PIXEL
from programs import program

SOURCES = {
    "plain.cuh": """__global__ void plain(int M, int N, int K,
        const float* A, const float* B, float* C) {
      %s if (x >= N || y >= M) return;
      float sum = 0;
      for (int k = 0; k < K; k++) sum += A[y * K + k] * B[k * N + x];
      C[y * N + x] = sum; }"""
    % PIXEL,
    "tiled.cuh": """template <int SIDE, int ROWS>
    __global__ void tiled(int M, int N, int K,
        const float* A, const float* B, float* C) {
      __shared__ float a[SIDE][SIDE], b[SIDE][SIDE];
      const int column = threadIdx.x % SIDE, top = threadIdx.x / SIDE * ROWS;
      const int x = blockIdx.x * SIDE + column, y = blockIdx.y * SIDE + top;
      float sums[ROWS] = {};
      for (int start = 0; start < K; start += SIDE) {
        for (int r = 0; r < ROWS; r++) {
          a[top + r][column] = A[(y + r) * K + start + column];
          b[top + r][column] = B[(start + top + r) * N + x];
        }
        __syncthreads();
        for (int k = 0; k < SIDE; k++)
          for (int r = 0; r < ROWS; r++) sums[r] += a[top + r][k] * b[k][column];
        __syncthreads();
      }
      for (int r = 0; r < ROWS; r++) C[(y + r) * N + x] = sums[r]; }""",
    "stencil.cu": """__global__ void relax(float* next, const float* now) {
      const int x = blockIdx.x * ACROSS + threadIdx.x, y = blockIdx.y * DOWN + threadIdx.y;
      if (x >= EDGE || y >= EDGE) return;
      const int i = y * EDGE + x;
      const bool inside = x > 0 && y > 0 && x < EDGE - 1 && y < EDGE - 1;
      next[i] = inside ? (now[i - 1] + now[i + 1] + now[i - EDGE] + now[i + EDGE]) / 4 : now[i];
    }""",
    "convolution.cu": """__constant__ float taps[25];
    __global__ void by_constant(float* out, const float* in, int width, int height) {
      %s if (x >= width || y >= height) return;
      float sum = 0;
      for (int k = 0; k < 25; k++) sum += taps[k] * in[(y + k / 5) * (width + 4) + x + k %% 5];
      out[y * width + x] = sum; }
    __global__ void by_hand(float* out, const float* in, int width, int height) {
      %s if (x >= width || y >= height) return;
      float sum = 0;
      for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++) sum += in[(y + j) * (width + 4) + x + i];
      out[y * width + x] = sum / 4; }"""
    % (PIXEL, PIXEL),
    "sparse.cu": """__global__ void times(float* y, const int* starts, const int* places,
                          const float* values, const float* x, int count) {
      const int thread = blockIdx.x * blockDim.x + threadIdx.x, row = thread / 32;
      if (row >= count) return;
      float sum = 0;
      for (int k = starts[row] + thread % 32; k < starts[row + 1]; k += 32)
        sum += values[k] * x[places[k]];
      for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
      if (thread % 32 == 0) y[row] = sum; }""",
    "sizes.h": "#define TILE 16\nvoid turn(const float* in, float* out, int side);\n",
    "turn.cu": """#include "sizes.h"
    __global__ void transpose(const float* in, float* out, int side) {
      __shared__ float tile[TILE][TILE + 1];
      const int x = threadIdx.x, y = threadIdx.y;
      tile[y][x] = in[(blockIdx.y * TILE + y) * side + blockIdx.x * TILE + x];
      __syncthreads();
      out[(blockIdx.x * TILE + y) * side + blockIdx.y * TILE + x] = tile[x][y]; }
    void turn(const float* in, float* out, int side) {
      transpose<<<dim3(side / TILE, side / TILE), dim3(TILE, TILE)>>>(in, out, side); }""",
    "side.cpp": "int side() { return 256; }\n",
    "main.cu": program(
        '#include "sizes.h"\nint side();\n'
        "__global__ void halve(float* a, int n) { %s if (i < n) a[i] /= 2; }" % INDEX,
        "const int n = side() * side(), block = 128; float* out = filled(n);"
        "turn(filled(n), out, side()); halve<<<n / block, block>>>(out, n);"
        "cudaDeviceSynchronize();",
    ),
}

SQUARE = "--size 256x256"
KERNELS = {
    "tiled matmul": f"tiled.cuh plain.cuh --reference plain {SQUARE} -D SIDE=16,32 -D ROWS=1,4"
    " --blocks 64,256,1024 --where bx==SIDE^2/ROWS --grid N/SIDE,M/SIDE --flops 2*M*N*K",
    "stencil": f"stencil.cu --block-macro x=ACROSS,y=DOWN {SQUARE} -D EDGE=256"
    " --blocks 32x4,16x16 --flops 4*n",
    "convolution": f"convolution.cu --entry by_constant --reference by_hand {SQUARE}"
    " --blocks 16x16,32x8 --arg in=(width+4)*(height+4) --input taps=0.25 --flops 50*n",
    "sparse rows": "sparse.cu --n 256 --input starts=starts.npy --arg places=8*n --arg values=8*n"
    " --input places=0..n-1 --grid ceil(32*count/bx) --blocks 64,256",
}


def write_files():
    for name, source in SOURCES.items():
        Path(name).write_text(source)
    np.save("starts.npy", np.arange(257, dtype="i4") * 8)
