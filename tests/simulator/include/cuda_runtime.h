// As much of CUDA C++ and its runtime as the tests' programs use, on the simulated driver.
#pragma once

#include <cuda.h>
#include <math.h>
#include <string.h>

#include <type_traits>
#include <utility>

#include "../simulator.hpp"

#define __global__ __attribute__((used, noinline))
#define __host__
#define __constant__
#define __launch_bounds__(...)
#define threadIdx simulator::thread_index
#define blockIdx simulator::block_index
#define blockDim simulator::block_sides
#define gridDim simulator::grid_sides
#define __syncthreads() simulator::barrier(true)
#define __syncwarp() simulator::barrier(false)
#define __threadfence()
#define __trap() __builtin_trap()
#define clock64() simulator::read_clock()

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1) : x(across), y(down), z(deep) {}
};
struct uchar3 { unsigned char x, y, z; };
struct uint4 { unsigned x, y, z, w; };

template <class A, class B> auto min(A a, B b) { return a < b ? a : b; }
template <class A, class B> auto max(A a, B b) { return a < b ? b : a; }
template <class T, class U> T atomicAdd(T* sum, U more) { return std::exchange(*sum, *sum + T(more)); }

template <class T> T __shfl_down_sync(unsigned, T value, unsigned step) {
  static T values[1024];
  values[threadIdx.x] = value;
  __syncwarp();
  if (threadIdx.x % 32 + step < 32) value = values[threadIdx.x + step];
  __syncwarp();
  return value;
}

namespace simulator {

template <class... P> CUfunction add(void (*kernel)(P...)) {
  const size_t sizes[]{sizeof(P)..., 0};
  const Invoke invoke = [](void* address, void** arguments) {
    [&]<size_t... k>(std::index_sequence<k...>) {
      reinterpret_cast<void (*)(P...)>(address)(*static_cast<P*>(arguments[k])...);
    }(std::index_sequence_for<P...>());
  };
  return static_cast<CUfunction>(add_kernel(reinterpret_cast<void*>(kernel), invoke, sizes, sizeof...(P)));
}

/// What bin/nvcc makes of kernel<<<...>>>.
template <class... P> auto chevrons(void (*kernel)(P...), dim3 g, dim3 b, size_t shared = 0, CUstream stream = 0) {
  return [=](P... values) {
    void* arguments[]{&values..., nullptr};
    cuInit(0);
    cuLaunchKernel(add(kernel), g.x, g.y, g.z, b.x, b.y, b.z, shared, stream, arguments, nullptr);
  };
}

template <class T> CUdeviceptr* started(T** pointer) { return cuInit(0), (CUdeviceptr*)pointer; }

}  // namespace simulator

using cudaStream_t = CUstream;
using cudaGraph_t = int;
using cudaGraphExec_t = int;
enum { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum { cudaHostAllocWriteCombined, cudaHostAllocMapped, cudaHostRegisterMapped };

#define cudaMalloc(p, bytes) cuMemAlloc(simulator::started(p), bytes)
#define cudaMallocManaged(p, bytes) cuMemAllocManaged(simulator::started(p), bytes, 0)
#define cudaMallocAsync(p, bytes, stream) cuMemAllocAsync(simulator::started(p), bytes, stream)
#define cudaMallocPitch(p, pitch, w, h) cuMemAllocPitch(simulator::started(p), pitch, w, h, 4)
#define cudaMallocHost(p, bytes) cuMemHostAlloc((void**)simulator::started(p), bytes, 0)
#define cudaHostAlloc(p, bytes, flags) cudaMallocHost(p, bytes)
#define cudaHostRegister(p, bytes, flags) cuMemHostRegister(p, bytes, 0)
#define cudaHostGetDevicePointer(there, p, flags) (*(there) = p)
#define cudaFree(p) (cuInit(0), cuMemFree((CUdeviceptr)(p)))
#define cudaFreeAsync(p, stream) cuMemFreeAsync((CUdeviceptr)(p), stream)
#define cudaMemset memset
#define cudaMemcpy(to, from, bytes, kind)                                              \
  (kind == cudaMemcpyDeviceToHost ? cuMemcpyDtoH(to, (CUdeviceptr)(from), bytes) \
                                  : cuMemcpyAsync((CUdeviceptr)(to), (CUdeviceptr)(from), bytes, 0))
#define cudaMemcpyToSymbol(symbol, from, bytes) memcpy(&symbol, from, bytes)
#define cudaMemcpyFromSymbol(to, symbol, bytes) cuMemcpyDtoH(to, (CUdeviceptr)&symbol, bytes)
#define cudaStreamCreate(stream) cuStreamCreate(stream, 0)
#define cudaDeviceSynchronize cuCtxSynchronize
#define cudaStreamBeginCapture(...) simulator::set_capturing(true)
#define cudaStreamEndCapture(...) simulator::set_capturing(false)
#define cudaGraphInstantiate(...)
#define cudaGraphLaunch(...) simulator::replay()
#define cuMemCreate(...)
#define cuMemSetAccess(...)
