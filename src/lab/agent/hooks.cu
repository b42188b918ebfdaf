// The agent that is linked into a user's program. The linker's --wrap sends the program's calls of
// each function that has a HOOK here, and cudakit finds their names by reading this file.
// It is C++17, and is compiled by the user's nvcc.

#include "lab/agent/interception.cuh"

// Weak, since not every version of the runtime has them all.
#define HOOK(Result, name, ...)                                       \
  extern "C" __attribute__((weak)) Result __real_##name(__VA_ARGS__); \
  extern "C" Result __wrap_##name(__VA_ARGS__)

// NOLINTBEGIN(bugprone-reserved-identifier): the linker and the runtime chose the names.
namespace cudakit::lab::agent {

// What the program has.

HOOK(void, __cudaRegisterFunction, void** module, const char* kernel, char* code,
     const char* symbol, int limit, void* a, void* b, void* c, void* d, void* e) {
  const Lock lock;
  state().kernels[kernel].symbol = symbol;
  __real___cudaRegisterFunction(module, kernel, code, symbol, limit, a, b, c, d, e);
}

HOOK(cudaError_t, __cudaGetKernel, void** handle, const void* kernel) {
  const Lock lock;
  const cudaError_t error = __real___cudaGetKernel(handle, kernel);
  if (error == cudaSuccess) state().kernel_of_handle[*handle] = kernel;
  return error;
}

HOOK(void, __cudaRegisterVar, void** module, char* on_host, char* address, const char* name,
     int is_extern, size_t bytes, int is_constant, int is_global) {
  const Lock lock;
  if (is_constant == 0 && is_extern == 0)
    state().variables.push_back({on_host, nullptr, name, bytes});
  __real___cudaRegisterVar(module, on_host, address, name, is_extern, bytes, is_constant,
                           is_global);
}

HOOK(void, __cudaRegisterManagedVar, void** module, void** pointer, char* address, const char* name,
     int is_extern, size_t bytes, int is_constant, int is_global) {
  const Lock lock;
  if (is_extern == 0)
    state().variables.push_back({static_cast<const void*>(pointer), module, name, bytes});
  __real___cudaRegisterManagedVar(module, pointer, address, name, is_extern, bytes, is_constant,
                                  is_global);
}

// Its memory.

HOOK(cudaError_t, cudaMalloc, void** memory, size_t bytes) {
  return allocate_guarded(memory, bytes,
                          [=](size_t all) { return __real_cudaMalloc(memory, all); });
}

HOOK(cudaError_t, cudaMallocManaged, void** memory, size_t bytes, unsigned flags) {
  return allocate_guarded(memory, bytes,
                          [=](size_t all) { return __real_cudaMallocManaged(memory, all, flags); });
}

/// What a graph allocates is not there between its runs.
template <class Allocate>
cudaError_t allocate_in_stream(void** memory, size_t bytes, cudaStream_t stream,
                               const Allocate& allocate) {
  return is_being_captured(stream) ? allocate(bytes) : allocate_guarded(memory, bytes, allocate);
}

HOOK(cudaError_t, cudaMallocAsync, void** memory, size_t bytes, cudaStream_t stream) {
  return allocate_in_stream(memory, bytes, stream, [=](size_t all) {
    return __real_cudaMallocAsync(memory, all, stream);
  });
}

HOOK(cudaError_t, cudaMallocAsync_ptsz, void** memory, size_t bytes, cudaStream_t stream) {
  return __wrap_cudaMallocAsync(memory, bytes, stream != nullptr ? stream : cudaStreamPerThread);
}

HOOK(cudaError_t, cudaMallocFromPoolAsync, void** memory, size_t bytes, cudaMemPool_t pool,
     cudaStream_t stream) {
  return allocate_in_stream(memory, bytes, stream, [=](size_t all) {
    return __real_cudaMallocFromPoolAsync(memory, all, pool, stream);
  });
}

HOOK(cudaError_t, cudaMallocFromPoolAsync_ptsz, void** memory, size_t bytes, cudaMemPool_t pool,
     cudaStream_t stream) {
  return __wrap_cudaMallocFromPoolAsync(memory, bytes, pool,
                                        stream != nullptr ? stream : cudaStreamPerThread);
}

HOOK(cudaError_t, cudaMallocPitch, void** memory, size_t* pitch, size_t width, size_t height) {
  const size_t spare_rows = guard_for(height) > 0 ? 1 : 0;
  const cudaError_t error = __real_cudaMallocPitch(memory, pitch, width, height + spare_rows);
  return error == cudaSuccess ? note(error, *memory, *pitch * height, *pitch * spare_rows) : error;
}

HOOK(cudaError_t, cudaMalloc3D, cudaPitchedPtr* memory, cudaExtent extent) {
  const cudaError_t error = __real_cudaMalloc3D(memory, extent);
  return error == cudaSuccess
             ? note(error, memory->ptr, memory->pitch * extent.height * extent.depth)
             : error;
}

HOOK(cudaError_t, cudaHostAlloc, void** memory, size_t bytes, unsigned flags) {
  return allocate_guarded(memory, bytes,
                          [=](size_t all) { return __real_cudaHostAlloc(memory, all, flags); });
}

HOOK(cudaError_t, cudaMallocHost, void** memory, size_t bytes) {
  return allocate_guarded(memory, bytes,
                          [=](size_t all) { return __real_cudaMallocHost(memory, all); });
}

HOOK(cudaError_t, cudaHostRegister, void* memory, size_t bytes, unsigned flags) {
  return note(__real_cudaHostRegister(memory, bytes, flags), memory, bytes);
}

HOOK(cudaError_t, cudaFree, void* memory) {
  forget(memory);
  return __real_cudaFree(memory);
}

HOOK(cudaError_t, cudaFreeAsync, void* memory, cudaStream_t stream) {
  forget(memory);
  return __real_cudaFreeAsync(memory, stream);
}

HOOK(cudaError_t, cudaFreeAsync_ptsz, void* memory, cudaStream_t stream) {
  forget(memory);
  return __real_cudaFreeAsync_ptsz(memory, stream);
}

HOOK(cudaError_t, cudaFreeHost, void* memory) {
  forget(memory);
  return __real_cudaFreeHost(memory);
}

HOOK(cudaError_t, cudaHostUnregister, void* memory) {
  forget(memory);
  return __real_cudaHostUnregister(memory);
}

HOOK(cudaError_t, cudaDeviceReset, void) {
  const Lock lock;
  state().allocations.clear();
  return __real_cudaDeviceReset();
}

// Its launches.

HOOK(unsigned, __cudaPushCallConfiguration, dim3 grid, dim3 block, size_t shared, void* stream) {
  launch_site = __builtin_return_address(0);
  return __real___cudaPushCallConfiguration(grid, block, shared, stream);
}

HOOK(cudaError_t, __cudaLaunchKernel, LAUNCH_PARAMETERS) {
  return intercept_plain<__real___cudaLaunchKernel>(kernel_of(kernel), Default::legacy, kernel,
                                                    grid, block, arguments, shared, stream);
}

HOOK(cudaError_t, __cudaLaunchKernel_ptsz, LAUNCH_PARAMETERS) {
  return intercept_plain<__real___cudaLaunchKernel_ptsz>(
      kernel_of(kernel), Default::per_thread, kernel, grid, block, arguments, shared, stream);
}

HOOK(cudaError_t, cudaLaunchKernel, LAUNCH_PARAMETERS) {
  return intercept_plain<__real_cudaLaunchKernel>(kernel, Default::legacy, kernel, grid, block,
                                                  arguments, shared, stream);
}

HOOK(cudaError_t, cudaLaunchKernel_ptsz, LAUNCH_PARAMETERS) {
  return intercept_plain<__real_cudaLaunchKernel_ptsz>(kernel, Default::per_thread, kernel, grid,
                                                       block, arguments, shared, stream);
}

HOOK(cudaError_t, cudaLaunchCooperativeKernel, LAUNCH_PARAMETERS) {
  return intercept_plain<__real_cudaLaunchCooperativeKernel>(kernel, Default::legacy, kernel, grid,
                                                             block, arguments, shared, stream);
}

HOOK(cudaError_t, cudaLaunchCooperativeKernel_ptsz, LAUNCH_PARAMETERS) {
  return intercept_plain<__real_cudaLaunchCooperativeKernel_ptsz>(
      kernel, Default::per_thread, kernel, grid, block, arguments, shared, stream);
}

HOOK(cudaError_t, cudaLaunchKernelExC, const cudaLaunchConfig_t* config, const void* kernel,
     void** arguments) {
  return intercept_configured<__real_cudaLaunchKernelExC>(Default::legacy, config, kernel,
                                                          arguments);
}

HOOK(cudaError_t, cudaLaunchKernelExC_ptsz, const cudaLaunchConfig_t* config, const void* kernel,
     void** arguments) {
  return intercept_configured<__real_cudaLaunchKernelExC_ptsz>(Default::per_thread, config, kernel,
                                                               arguments);
}

// Its seeds. Each build must make the same data, so time() starts from the same second in all of
// them, and std::random_device gives the same numbers.

HOOK(time_t, time, time_t* into) {
  static const time_t first = __real_time(nullptr);
  const char* start = getenv(start_variable);
  const time_t now =
      __real_time(nullptr) - first + (start != nullptr ? strtol(start, nullptr, 10) : first);
  if (into != nullptr) *into = now;
  return now;
}

HOOK(unsigned, _ZNSt13random_device9_M_getvalEv, void* /*device*/) {
  const Lock lock;
  static std::uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return static_cast<unsigned>(state >> 32);
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace cudakit::lab::agent
