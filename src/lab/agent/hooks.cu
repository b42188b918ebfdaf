// The agent that is linked into a user's program. The linker's --wrap sends the program's calls of
// each function that has a HOOK here, and cudakit finds their names by reading this file.
// It is C++17, and is compiled by the user's nvcc.

#include <fcntl.h>
#include <link.h>
#include <pthread.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>

#include "lab/agent/held_launch.cuh"

// Weak, since not every version of the runtime has them all.
#define HOOK(Result, name, ...)                                       \
  extern "C" __attribute__((weak)) Result __real_##name(__VA_ARGS__); \
  extern "C" Result __wrap_##name(__VA_ARGS__)

// NOLINTBEGIN(bugprone-reserved-identifier): the linker and the runtime chose the names.
extern "C" char __cudaInitModule(void** module);

namespace cudakit::lab::agent {
namespace {

constexpr size_t guard_bytes = 4096;

struct Kernel {
  const char* symbol = nullptr;
  bool was_held = false;
  bool was_in_graph = false;
};

struct Variable {
  const void* on_host;
  void** managed_in;  ///< Its module, if it is managed. `on_host` then leads to a pointer.
  const char* name;
  size_t bytes;
};

struct State {
  std::map<const void*, Kernel> kernels;
  std::map<const void*, const void*> kernel_of_handle;
  std::vector<Variable> variables;
  std::map<std::uint64_t, Region> allocations;  ///< In the order that they were made.
  std::map<const void*, std::uint64_t> turn_of;
  std::uint64_t turns = 0;
  std::uint64_t last_news = 0;
  const char* once = getenv(once_variable);
  int socket = getenv(socket_variable) != nullptr ? atoi(getenv(socket_variable)) : -1;  // NOLINT
};

/// It is used before main() and after it.
State& state() {
  static State* const only = [] {
    auto* made = new State;
    // A program that this one starts is not swept.
    fcntl(made->socket, F_SETFD, FD_CLOEXEC);
    return made;
  }();
  return *only;
}

pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
thread_local bool is_agent_at_work = false;
thread_local const void* launch_site = nullptr;

/// While a launch is held, the program's other threads stop at their next hook.
struct Lock {
  Lock() { pthread_mutex_lock(&mutex); }
  ~Lock() { pthread_mutex_unlock(&mutex); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
};

/// memcheck must see the first byte too many.
size_t guard_for(size_t bytes) {
  const bool is_wanted = !is_agent_at_work && state().once == nullptr;
  return is_wanted && bytes > 0 && bytes + guard_bytes > bytes ? guard_bytes : 0;
}

cudaError_t note(cudaError_t error, const void* memory, size_t bytes, size_t guard = 0) {
  const Lock lock;
  if (error != cudaSuccess || is_agent_at_work || bytes == 0) return error;
  state().turn_of[memory] = ++state().turns;
  state().allocations[state().turns] = {reinterpret_cast<std::uint64_t>(memory), bytes, guard, ""};
  return error;
}

template <class Allocate>
cudaError_t allocate_guarded(void** memory, size_t bytes, const Allocate& allocate) {
  const size_t guard = guard_for(bytes);
  const cudaError_t error = allocate(bytes + guard);
  return note(error, error == cudaSuccess ? *memory : nullptr, bytes, guard);
}

void forget(const void* memory) {
  const Lock lock;
  state().allocations.erase(state().turn_of[memory]);
  state().turn_of.erase(memory);
}

std::vector<Region> list_regions() {
  std::vector<Region> regions;
  for (const Variable& variable : state().variables) {
    void* address = nullptr;
    if (variable.managed_in != nullptr) {
      __cudaInitModule(variable.managed_in);
      address = *static_cast<void* const*>(variable.on_host);
    } else if (cudaGetSymbolAddress(&address, variable.on_host) != cudaSuccess) {
      continue;  // The compiler found it unused.
    }
    Region region{reinterpret_cast<std::uint64_t>(address), variable.bytes, 0, ""};
    strncpy(region.name, variable.name, sizeof region.name - 1);
    if (address != nullptr) regions.push_back(region);
  }
  // Registered and write-combined memory have another address there, and another GPU's has none.
  for (auto [turn, region] : state().allocations) {
    cudaPointerAttributes on_this_gpu{};
    cudaPointerGetAttributes(&on_this_gpu, reinterpret_cast<void*>(region.address));
    region.address = reinterpret_cast<std::uint64_t>(on_this_gpu.devicePointer);
    if (region.address != 0) regions.push_back(region);
  }
  cudaGetLastError();
  return regions;
}

/// Where the executable was put is taken off.
std::uint64_t as_in_the_file(const void* address) {
  std::uint64_t base = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first, size_t, void* into) {
        *static_cast<std::uint64_t*>(into) = first->dlpi_addr;
        return 1;
      },
      &base);
  return address != nullptr ? reinterpret_cast<std::uint64_t>(address) - base : 0;
}

std::uint64_t milliseconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<std::uint64_t>(now.tv_sec * 1000 + now.tv_nsec / 1'000'000);
}

void tell(News news, const Geometry& geometry, const void* site, const char* symbol) {
  const Notice notice{news, geometry, as_in_the_file(site), strlen(symbol)};
  send_all(state().socket, &notice, sizeof notice);
  send_all(state().socket, symbol, notice.symbol_bytes);
  state().last_news = milliseconds_now();
}

void launch_once_if_named(const Launch& launch, const char* symbol) {
  Geometry geometry{};
  char* rest = const_cast<char*>(state().once);
  for (std::uint64_t* sides : {geometry.grid, geometry.block}) {
    for (int k = 0; k < 3; ++k) sides[k] = strtoull(rest, &rest, 10);
  }
  geometry.shared_bytes = strtoull(rest, &rest, 10);
  geometry.told_in = strtoull(rest, &rest, 10);
  if (strcmp(rest + 1, symbol) != 0) return;
  cudaDeviceSynchronize();
  allow_shared(launch.kernel, geometry.shared_bytes);
  launch(geometry, nullptr);
  cudaDeviceSynchronize();
  printf("\n%s\n", launched_once);
  exit(0);
}

bool is_being_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(stream, &status) != cudaErrorStreamCaptureImplicit)
    return status != cudaStreamCaptureStatusNone;
  cudaGetLastError();
  return true;
}

void consider(const Launch& launch, const Geometry& geometry, cudaStream_t stream,
              const void* site) {
  const auto found = state().kernels.find(launch.kernel);
  if (found == state().kernels.end()) return;
  Kernel& kernel = found->second;
  if (state().once != nullptr) {
    if (!is_being_captured(stream)) launch_once_if_named(launch, kernel.symbol);
  } else if (kernel.was_held || state().socket < 0) {
    constexpr std::uint64_t between_news_ms = 200;
    if (state().socket >= 0 && milliseconds_now() - state().last_news > between_news_ms)
      tell(News::busy, geometry, nullptr, "");
  } else if (is_being_captured(stream)) {
    if (!kernel.was_in_graph) tell(News::in_graph, geometry, site, kernel.symbol);
    kernel.was_in_graph = true;
  } else {
    kernel.was_held = true;
    tell(News::held, geometry, site, kernel.symbol);
    HeldLaunch(state().socket, launch, geometry.shared_bytes, list_regions).serve();
  }
}

enum class Default { legacy, per_thread };

cudaError_t intercept(const Launch& launch, dim3 grid, dim3 block, size_t shared,
                      cudaStream_t stream, Default zero_means = Default::legacy) {
  const void* site = launch_site;
  launch_site = nullptr;
  if (!is_agent_at_work) {
    const Lock lock;
    is_agent_at_work = true;
    consider(launch, {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared, 0},
             stream == nullptr && zero_means == Default::per_thread ? cudaStreamPerThread : stream,
             site);
    is_agent_at_work = false;
  }
  return launch.make(launch, grid, block, shared, stream);
}

#define LAUNCH_PARAMETERS \
  const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream

/// `kernel` is what that function knows it by, and `function` what the rest of the runtime does.
template <cudaError_t (*Real)(LAUNCH_PARAMETERS)>
cudaError_t intercept_plain(const void* function, Default zero_means, LAUNCH_PARAMETERS) {
  const Launch launch{
      function, arguments, kernel,
      [](const Launch& held, dim3 across, dim3 each, size_t bytes, cudaStream_t on) {
        return Real(held.extra, across, each, held.arguments, bytes, on);
      }};
  return intercept(launch, grid, block, shared, stream, zero_means);
}

template <cudaError_t (*Real)(const cudaLaunchConfig_t*, const void*, void**)>
cudaError_t intercept_configured(Default zero_means, const cudaLaunchConfig_t* config,
                                 const void* kernel, void** arguments) {
  if (config == nullptr) return Real(config, kernel, arguments);
  const Launch launch{
      kernel, arguments, config,
      [](const Launch& held, dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
        cudaLaunchConfig_t changed = *static_cast<const cudaLaunchConfig_t*>(held.extra);
        changed.gridDim = grid;
        changed.blockDim = block;
        changed.dynamicSmemBytes = shared;
        changed.stream = stream;
        return Real(&changed, held.kernel, held.arguments);
      }};
  return intercept(launch, config->gridDim, config->blockDim, config->dynamicSmemBytes,
                   config->stream, zero_means);
}

const void* kernel_of(const void* handle) {
  const Lock lock;
  return state().kernel_of_handle[handle];
}

}  // namespace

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
