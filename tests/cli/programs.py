"""Whole programs as people write them, for sweep --run."""

from learners import INDEX, PIXEL

PRELUDE = """#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>
template <class T = float> T* filled(size_t n) {
  std::vector<T> values(n);
  for (T& value : values) value = T(rand() % 100) + 1;
  T* there; cudaMalloc(&there, n * sizeof(T));
  cudaMemcpy(there, values.data(), n * sizeof(T), cudaMemcpyHostToDevice);
  return there;
}
template <class T> std::vector<T> fetched(const T* there, size_t n) {
  std::vector<T> values(n);
  cudaMemcpy(values.data(), there, n * sizeof(T), cudaMemcpyDeviceToHost);
  return values;
}
"""
TAKE = """\
// The grid's first thread waits, so that a test can say which block is the fastest.
__device__ inline void take(long long microseconds) {
  if (blockIdx.x + blockIdx.y + threadIdx.x + threadIdx.y > 0) return;
  for (const long long start = clock64(); clock64() - start < 1000 * microseconds;) {}
}
"""
TWICE = "__global__ void twice(float* a, int n) { %s if (i < n) a[i] *= 2; }\n" % INDEX


def program(kernels, main):
    return f"{PRELUDE}{TAKE}{kernels}\nint main(int argc, char** argv) {{\n{main}\n}}\n"


# Each with the blocks to try, and those of them that must come out right beside its own.
PROGRAMS = {
    "a grid from the block": (
        program(TWICE, "int n = 5000, t = 256; twice<<<(n + t - 1) / t, t>>>(filled(n), n);"),
        "32,96,1024",
        "32 96 1024",
    ),
    "no bounds check": (
        program(
            "__global__ void k(float* a, float* b) { %s b[i] = a[i] + 1; }" % INDEX,
            "k<<<3, 256>>>(filled(768), filled(768));",
        ),
        "64,384,512",
        "64 384",
    ),
    "a struct, constant memory and a device variable": (
        program(
            """struct Field { float* values; int n; };
            __constant__ float gain[2]; __device__ unsigned count;
            __global__ void k(Field f) { %s
              if (i < f.n) { f.values[i] *= gain[i %% 2]; atomicAdd(&count, 1); } }"""
            % INDEX,
            """float g[] = {2, 3}; cudaMemcpyToSymbol(gain, g, sizeof g);
            k<<<8, 128>>>(Field{filled(1000), 1000});
            unsigned seen; cudaMemcpyFromSymbol(&seen, count, 4); return seen != 1000;""",
        ),
        "64,512",
        "64 512",
    ),
    "managed memory and a grid-stride loop": (
        program(
            """__global__ void k(int* a, int n) {
              for (%s i < n; i += blockDim.x * gridDim.x) ++a[i]; }"""
            % INDEX,
            """int* a; cudaMallocManaged(&a, 4000); for (int i = 0; i < 1000; i++) a[i] = i;
            k<<<2, 128>>>(a, 1000); cudaDeviceSynchronize(); return a[999] != 1000;""",
        ),
        "32,256",
        "32 256",
    ),
    "pitched, pooled and pinned memory": (
        program(
            """__global__ void k(char* a, size_t pitch, int* b, int* c) { %s
            if (x < 50 && y < 20) b[y * 50 + x] = c[y * 50 + x] = a[y * pitch + x] = x + 1; }"""
            % PIXEL,
            """char* a; size_t pitch; int *b, *c; cudaStream_t s; cudaStreamCreate(&s);
            cudaMallocPitch(&a, &pitch, 50, 20); cudaMallocAsync(&b, 4000, s);
            cudaMallocHost(&c, 4000); dim3 block(16, 16);
            k<<<dim3(4, 2), block, 0, s>>>(a, pitch, b, c); cudaFreeAsync(b, s);""",
        ),
        "8x8,32x4",
        "8x8 32x4",
    ),
    "write-combined and registered memory": (
        program(
            "__global__ void k(int* a, int* b) { %s a[i] = b[i] = i + 1; }" % INDEX,
            """int *combined, *a, *b; std::vector<int> plain(1024);
            cudaHostAlloc(&combined, 4096, cudaHostAllocWriteCombined | cudaHostAllocMapped);
            cudaHostRegister(plain.data(), 4096, cudaHostRegisterMapped);
            cudaHostGetDevicePointer(&a, combined, 0);
            cudaHostGetDevicePointer(&b, plain.data(), 0);
            k<<<4, 256>>>(a, b); cudaDeviceSynchronize(); return plain[1023] != 1024;""",
        ),
        "64,512",
        "64 512",
    ),
    "a block for each row": (
        program(
            """__global__ void top(const float* in, float* out, int cols) {
              extern __shared__ float s[]; int t = threadIdx.x; s[t] = 0;
              for (int c = t; c < cols; c += blockDim.x)
                s[t] = fmaxf(s[t], in[blockIdx.x * cols + c]);
              __syncthreads();
              if (t == 0) { for (int k = 1; k < blockDim.x; k++) s[0] = fmaxf(s[0], s[k]);
                out[blockIdx.x] = s[0] + blockIdx.x; } }""",
            """int rows = 16, threads = 64;
            top<<<rows, threads, threads * 4>>>(filled(rows * 300), filled(rows), 300);""",
        ),
        "32,128",
        "32 128",
    ),
    "a macro, partial sums, and data seeded by the clock": (
        program(
            """#define BLOCK 128
            __global__ void sum(const float* in, float* partial, int n) {
              __shared__ float s[BLOCK]; %s s[threadIdx.x] = i < n ? in[i] : 0; __syncthreads();
              for (int d = BLOCK / 2; d > 0; d /= 2) {
                if (threadIdx.x < d) s[threadIdx.x] += s[threadIdx.x + d];
                __syncthreads(); }
              if (threadIdx.x == 0) partial[blockIdx.x] = s[0]; }"""
            % INDEX,
            """srand(time(0)); int n = 4000, blocks = (n + BLOCK - 1) / BLOCK;
            float* in = filled(n); sum<<<blocks, BLOCK>>>(in, filled(blocks), n);""",
        ),
        "64,96,256",
        "64 256",
    ),
    "a template argument": (
        program(
            """template <int Side> __global__ void flip(float* out, const float* in, int n) {
              __shared__ float s[Side][Side]; %s s[threadIdx.y][threadIdx.x] = in[y * n + x];
              __syncthreads(); out[x * n + y] = s[threadIdx.y][threadIdx.x]; }"""
            % PIXEL,
            """constexpr int side = 16; dim3 block(side, side), grid(64 / side, 64 / side);
            flip<side><<<grid, block>>>(filled(4096), filled(4096), 64);""",
        ),
        "8x8,32x8",
        "8x8",
    ),
    "a tile with a halo": (
        program(
            """#define TILE 126
            __global__ void k(float* out, const float* in, int n) {
              __shared__ float s[TILE + 2]; int t = threadIdx.x, i = blockIdx.x * TILE + t - 1;
              s[t] = i >= 0 && i < n ? in[i] : 0; __syncthreads();
              if (t > 0 && t <= TILE && i < n) out[i] = s[t - 1] + s[t] + s[t + 1]; }""",
            "int n = 3000; k<<<(n + TILE - 1) / TILE, TILE + 2>>>(filled(n), filled(n), n);",
        ),
        "64,256",
        "64 256",
    ),
    "three dimensions": (
        program(
            """__global__ void k(double* a) { %s int z = blockIdx.z * blockDim.z + threadIdx.z;
            if (x < 20 && y < 20 && z < 20) a[(z * 20 + y) * 20 + x] += z; }"""
            % PIXEL,
            "k<<<dim3(3, 3, 5), dim3(8, 8, 4)>>>(filled<double>(8000));",
        ),
        "4x4x4,16x4x2",
        "4x4x4 16x4x2",
    ),
    "an output that is right already": (
        program(
            """__global__ void k(float* out, const float* in) {
              int i = blockIdx.x * 256 + threadIdx.x; out[i] = in[i]; }""",
            """float *in = filled(1024), *out = filled(1024);
            cudaMemcpy(out, in, 4096, cudaMemcpyDeviceToDevice);
            int blocks = 4, threads = argc * 256; k<<<blocks, threads>>>(out, in);""",
        ),
        "128",
        "",
    ),
    "a small step in place": (
        program(
            "__global__ void k(float* w) { w[blockIdx.x * 256 + threadIdx.x] *= 1.0001f; }",
            'int blocks = 4, threads = atoi("256"); k<<<blocks, threads>>>(filled(1024));',
        ),
        "128",
        "",
    ),
    "shared memory that the last launch filled": (
        program(
            """__global__ void k(float* out) { __shared__ float s[256]; int t = threadIdx.x;
              s[t] = 1; __syncthreads(); float total = 0;
              for (int i = 0; i < 256; i++) total += s[i];
              out[blockIdx.x * blockDim.x + t] = total; }""",
            'int t = atoi("256"); k<<<1024 / t, t>>>(filled(1024));',
        ),
        "64",
        "",
    ),
    "a block that is an argument too": (
        program(
            "__global__ void k(float* a, int step) { a[blockIdx.x * step + threadIdx.x] += 1; }",
            'int t = atoi("256"); k<<<1024 / t, t>>>(filled(1024), t);',
        ),
        "64,512",
        "64 512",
    ),
    "a block that faults": (
        program(
            "__global__ void k(float* a) { if (blockDim.x == 64) a = nullptr; %s a[i] += 1; }"
            % INDEX,
            "k<<<4, 256>>>(filled(1024));",
        ),
        "64,128",
        "128",
    ),
}
