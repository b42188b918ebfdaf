// The driver's functions that the agent and the tests' programs call. All work is done at once.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <list>
#include <map>
#include <mutex>
#include <sstream>
#include <vector>

#include "cupti.hpp"
#include "threads.hpp"

struct CUfunc_st {
  void* kernel;
  simulator::Invoke invoke;
  std::vector<std::size_t> sizes;
  const char* symbol;
  void* module = nullptr;
  char as_kernel = 0;  ///< Its address is the CUkernel.
};

struct CUevent_st {
  std::uint64_t ns;
};

namespace simulator {
namespace {

constexpr CUresult done = CUDA_SUCCESS;

struct Allocation {
  std::size_t bytes;
  CUmemorytype type;
};

struct Device {
  std::recursive_mutex mutex;
  std::list<CUfunc_st> functions;
  std::map<CUdeviceptr, Allocation> allocations;
  CUresult fault = done;
  bool is_capturing = false;
  std::vector<std::function<void()>> graph;
};

Device& device() {
  static auto& only = *new Device;
  return only;
}

/// Allocations lie side by side, as small ones do on a GPU, so an overrun is silent.
CUresult allocate(void* into, std::size_t bytes, CUmemorytype type) {
  constexpr std::size_t capacity = std::size_t{16} << 30;
  static char* const arena =
      static_cast<char*>(mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  static std::size_t used = 0;
  const std::scoped_lock lock(device().mutex);
  if (bytes > capacity - used) return CUDA_ERROR_OUT_OF_MEMORY;
  const auto address = reinterpret_cast<CUdeviceptr>(arena + used);
  used += (bytes + 511) / 512 * 512;
  device().allocations[address] = {bytes, type};
  std::memcpy(into, &address, sizeof address);
  return done;
}

CUresult release(CUdeviceptr address) {
  const std::scoped_lock lock(device().mutex);
  return device().allocations.erase(address) > 0 ? done : CUDA_ERROR_INVALID_VALUE;
}

const std::pair<const CUdeviceptr, Allocation>* allocation_at(CUdeviceptr address) {
  const std::scoped_lock lock(device().mutex);
  auto found = device().allocations.upper_bound(address);
  if (found == device().allocations.begin()) return nullptr;
  --found;
  return address - found->first < found->second.bytes ? &*found : nullptr;
}

CUresult copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  if (device().fault == done)
    std::memmove(reinterpret_cast<void*>(to), reinterpret_cast<void*>(from), bytes);
  return device().fault;
}

CUfunction function_of(const void* handle, bool may_be_a_kernel) {
  for (CUfunc_st& each : device().functions) {
    if (handle == &each || (may_be_a_kernel && handle == &each.as_kernel)) return &each;
  }
  return nullptr;
}

std::string contents_of(const char* path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

void run(CUfunction function, const CUlaunchConfig& config, std::vector<std::string> values,
         bool in_graph) {
  std::vector<void*> arguments;
  arguments.reserve(values.size());
  for (std::string& value : values) arguments.push_back(value.data());
  const Index grid{config.gridDimX, config.gridDimY, config.gridDimZ};
  const Index block{config.blockDimX, config.blockDimY, config.blockDimZ};
  CUpti_ActivityKernel9 record{};
  record.start = clock_ns;
  if (!run_grid(grid, block, config.sharedMemBytes,
                [&] { function->invoke(function->kernel, arguments.data()); })) {
    device().fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    return;
  }
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.end = clock_ns;
  record.name = function->symbol;
  record.graphNodeId = in_graph ? 1 : 0;
  const auto narrow = [](unsigned count) { return static_cast<int>(count); };
  record.gridX = narrow(grid.x), record.gridY = narrow(grid.y), record.gridZ = narrow(grid.z);
  record.blockX = narrow(block.x), record.blockY = narrow(block.y), record.blockZ = narrow(block.z);
  record.dynamicSharedMemory = narrow(config.sharedMemBytes);
  record_kernel(record);
}

CUresult launch(const CUlaunchConfig& config, CUfunction handle, void** arguments) {
  const std::scoped_lock lock(device().mutex);
  CUfunction function = function_of(handle, true);
  const unsigned threads = config.blockDimX * config.blockDimY * config.blockDimZ;
  if (threads == 0 || threads > 1024 || config.gridDimX * config.gridDimY * config.gridDimZ == 0 ||
      config.sharedMemBytes > most_shared_bytes)
    return CUDA_ERROR_INVALID_VALUE;
  if (device().fault != done) return device().fault;
  std::vector<std::string> values;
  values.reserve(function->sizes.size());
  for (const std::size_t size : function->sizes)
    values.emplace_back(static_cast<char*>(arguments[values.size()]), size);
  if (device().is_capturing)
    device().graph.emplace_back([=] { run(function, config, values, true); });
  if (!device().is_capturing) run(function, config, values, false);
  return done;
}

}  // namespace

void* add_kernel(void* kernel, Invoke invoke, const std::size_t* sizes, std::size_t count) {
  const std::scoped_lock lock(device().mutex);
  for (CUfunc_st& each : device().functions) {
    if (each.kernel == kernel) return &each.as_kernel;
  }
  Dl_info place{};
  dladdr(kernel, &place);
  return &device()
              .functions
              .emplace_back(CUfunc_st{kernel, invoke, {sizes, sizes + count}, place.dli_sname})
              .as_kernel;
}

void set_capturing(bool is_capturing) {
  device().is_capturing = is_capturing;
}

void replay() {
  for (const auto& node : device().graph) node();
}

}  // namespace simulator

using namespace simulator;

/// `given` has the parameters, which a subscriber may have changed, unless the test forbids that.
#define TRACED(name, work, ...)                                                              \
  name##_params shown{__VA_ARGS__};                                                          \
  name##_params asked = shown;                                                               \
  return traced(CUPTI_DRIVER_TRACE_CBID_##name, #name, &shown, nullptr, [&] {                \
    const auto& given = std::getenv("SIMULATE_CONST_PARAMETERS") != nullptr ? asked : shown; \
    return work;                                                                             \
  })
#define GIVES(place, value) \
  {                         \
    *(place) = value;       \
    return done;            \
  }

// NOLINTBEGIN(readability-*,bugprone-*): cuda.h names these and their parameters.
// clang-format off
CUresult cuDriverGetVersion(int* version) GIVES(version, CUDA_VERSION)
CUresult cuDeviceGet(CUdevice* into, int index) { *into = 0; return index == 0 ? done : CUDA_ERROR_INVALID_DEVICE; }
CUresult cuDeviceGetName(char* name, int, CUdevice) { std::strcpy(name, "Simulator"); return done; }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) GIVES(context, nullptr)
CUresult cuCtxSetCurrent(CUcontext) { return done; }
CUresult cuCtxGetDevice(CUdevice* into) GIVES(into, 0)
CUresult cuCtxSynchronize() { return device().fault; }
CUresult cuStreamSynchronize(CUstream) { return device().fault; }
CUresult cuStreamCreate(CUstream* stream, unsigned) GIVES(stream, reinterpret_cast<CUstream>(16))
CUresult cuStreamDestroy(CUstream) { return done; }
CUresult cuStreamIsCapturing(CUstream, CUstreamCaptureStatus* status) GIVES(status, CUstreamCaptureStatus(device().is_capturing))
CUresult cuEventCreate(CUevent* event, unsigned) GIVES(event, new CUevent_st{})
CUresult cuEventDestroy(CUevent event) { delete event; return done; }
CUresult cuEventRecord(CUevent event, CUstream) GIVES(&event->ns, clock_ns += 700)
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) GIVES(ms, float(end->ns - start->ns) / 1e6F)
CUresult cuGetErrorString(CUresult error, const char** text) GIVES(text, error == CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal memory access was encountered" : "invalid argument")
CUresult cuModuleUnload(CUmodule) { return done; }
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return done; }
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) GIVES(module, static_cast<CUmodule>(function->module))
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads, size_t) GIVES(blocks, std::min(32, 2048 / threads))
CUresult cuMemGetAccess(unsigned long long* access, const CUmemLocation*, CUdeviceptr) GIVES(access, CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t, CUdeviceptr, unsigned long long) { return allocate(address, bytes, CU_MEMORYTYPE_DEVICE); }
// clang-format on

CUresult cuInit(unsigned) {
  static std::once_flag once;
  std::call_once(once, [] {
    const char* path = std::getenv("CUDA_INJECTION64_PATH");
    if (path == nullptr) return;
    reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
    const std::string own = contents_of("/proc/self/exe");
    announce_module(own.data(), own.size());
    std::atexit([] { device().fault = CUDA_ERROR_DEINITIALIZED; });
  });
  return done;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  static const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 12},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1'000'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 256},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 1 << 16},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, most_shared_bytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, most_shared_bytes}};
  GIVES(value, values.contains(which) ? values.at(which) : 0)
}

/// A cubin is a shared library. For the agent's fatbin, the test has made one of the same source.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const auto* header = static_cast<const Elf64_Ehdr*>(image);
  std::string path = std::getenv("SIMULATED_INSTRUMENTS");
  if (std::memcmp(image, ELFMAG, SELFMAG) == 0) {
    const int file = memfd_create("cubin", 0);
    if (write(file, image, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)) < 0)
      return CUDA_ERROR_UNKNOWN;
    path = "/proc/self/fd/" + std::to_string(file);
  }
  *module = static_cast<CUmodule>(dlopen(path.c_str(), RTLD_NOW));
  return *module != nullptr ? done : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  for (CUfunc_st& each : device().functions) {
    if (each.kernel == dlsym(module, name)) GIVES(function, &each)
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  void* found = dlsym(module, name);
  Dl_info ignored{};
  void* symbol = nullptr;
  if (dladdr1(found, &ignored, &symbol, RTLD_DL_SYMENT) == 0) return CUDA_ERROR_NOT_FOUND;
  if (bytes != nullptr) *bytes = static_cast<Elf64_Sym*>(symbol)->st_size;
  GIVES(address, reinterpret_cast<CUdeviceptr>(found))
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  if (function_of(kernel, false) != nullptr) return CUDA_ERROR_INVALID_HANDLE;
  function_of(kernel, true)->module = dlopen(nullptr, RTLD_NOW);
  GIVES(function, function_of(kernel, true))
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  if (function_of(function, false) == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  if (which == CU_FUNC_ATTRIBUTE_NUM_REGS) GIVES(value, 32)
  GIVES(value, which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0)
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  if (function_of(function, false) == nullptr) return CUDA_ERROR_INVALID_HANDLE;
  if (index >= function->sizes.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = 0;
  GIVES(size, function->sizes[index])
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction f, void** arguments, void**) {
  cuLaunchKernelEx_params given{config, f, arguments, nullptr};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, "cuLaunchKernelEx", &given,
                function_of(f, true)->symbol, [&] { return launch(*config, f, arguments); });
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream,
                        void** arguments, void**) {
  cuLaunchKernel_params given{f, gx, gy, gz, bx, by, bz, shared, stream, arguments, nullptr};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "cuLaunchKernel", &given,
                function_of(f, true)->symbol, [&] {
                  return launch({gx, gy, gz, bx, by, bz, shared, stream, nullptr, 0}, f, arguments);
                });
}

CUresult cuPointerGetAttribute(void* into, CUpointer_attribute which, CUdeviceptr address) {
  const auto* found = allocation_at(address);
  if (found == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (which == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
    GIVES(static_cast<unsigned*>(into), found->second.type)
  GIVES(static_cast<CUdeviceptr*>(into), address)
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  const auto* found = allocation_at(address);
  if (found == nullptr) return CUDA_ERROR_NOT_FOUND;
  *base = found->first;
  GIVES(bytes, found->second.bytes)
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  TRACED(cuMemAlloc_v2, allocate(address, given.bytesize, CU_MEMORYTYPE_DEVICE), address, bytes);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  TRACED(cuMemAllocManaged, allocate(address, given.bytesize, CU_MEMORYTYPE_DEVICE), address, bytes,
         flags);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  TRACED(cuMemAllocAsync, allocate(address, given.bytesize, CU_MEMORYTYPE_DEVICE), address, bytes,
         stream);
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                         unsigned size) {
  *pitch = (width + 511) / 512 * 512;
  TRACED(cuMemAllocPitch_v2, allocate(address, given.Height * *pitch, CU_MEMORYTYPE_DEVICE),
         address, pitch, width, height, size);
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned flags) {
  TRACED(cuMemHostAlloc, allocate(address, given.bytesize, CU_MEMORYTYPE_HOST), address, bytes,
         flags);
}

CUresult cuMemHostRegister(void* address, size_t bytes, unsigned flags) {
  device().allocations[reinterpret_cast<CUdeviceptr>(address)] = {bytes, CU_MEMORYTYPE_HOST};
  TRACED(cuMemHostRegister_v2, given.p != nullptr ? done : CUDA_ERROR_INVALID_VALUE, address, bytes,
         flags);
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  TRACED(cuMemMap, given.ptr != 0 ? done : CUDA_ERROR_INVALID_VALUE, address, bytes, offset, handle,
         flags);
}

CUresult cuMemFree(CUdeviceptr address) {
  TRACED(cuMemFree_v2, release(given.dptr), address);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  TRACED(cuMemFreeAsync, release(given.dptr), address, stream);
}

CUresult cuMemFreeHost(void* address) {
  TRACED(cuMemFreeHost, release(reinterpret_cast<CUdeviceptr>(given.p)), address);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  TRACED(cuMemcpyAsync, copy(to, from, given.ByteCount), to, from, bytes, stream);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  TRACED(cuMemcpyDtoH_v2, copy(reinterpret_cast<CUdeviceptr>(to), from, given.ByteCount), to, from,
         bytes);
}
// NOLINTEND(readability-*,bugprone-*)
