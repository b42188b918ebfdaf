#include "gpu/loaded_kernel.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include "cudakit/error.hpp"

namespace cudakit::gpu {
namespace {

/// The driver is not linked, since cudakit must start on a machine that has none.
void* driver_symbol(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* symbol = driver != nullptr ? dlsym(driver, name) : nullptr;
  if (symbol == nullptr)
    throw Error(ErrorKind::gpu, std::string("the NVIDIA driver has no ") + name);
  return symbol;
}

#define DRIVER(function) reinterpret_cast<decltype(&(function))>(driver_symbol(#function))

/// The runtime has the same numbers for the driver's errors.
void check_driver(CUresult status, const char* action) {
  check(static_cast<cudaError_t>(status), action);
}

int attribute(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  check_driver(DRIVER(cuFuncGetAttribute)(&value, which, function), "describe the compiled kernel");
  return value;
}

}  // namespace

LoadedKernel::LoadedKernel(const void* cubin, const std::string& symbol) {
  CUmodule module = nullptr;
  check_driver(DRIVER(cuModuleLoadData)(&module, cubin), "load the compiled kernel");
  module_.reset(module);
  check_driver(DRIVER(cuModuleGetFunction)(&function_, module, symbol.c_str()),
               "find the compiled kernel");
}

void LoadedKernel::Unloader::operator()(CUmodule module) const {
  static_cast<void>(DRIVER(cuModuleUnload)(module));
}

int LoadedKernel::registers() const {
  return attribute(function_, CU_FUNC_ATTRIBUTE_NUM_REGS);
}

int LoadedKernel::most_threads() const {
  return attribute(function_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
}

std::size_t LoadedKernel::static_shared_bytes() const {
  return static_cast<std::size_t>(attribute(function_, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
}

int LoadedKernel::resident_blocks(int threads, std::size_t dynamic_shared_bytes) const {
  int blocks = 0;
  check_driver(DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, function_, threads,
                                                                   dynamic_shared_bytes),
               "compute a kernel's occupancy");
  return blocks;
}

void* LoadedKernel::variable(const std::string& symbol) const {
  CUdeviceptr address = 0;
  check_driver(DRIVER(cuModuleGetGlobal_v2)(&address, nullptr, module_.get(), symbol.c_str()),
               "find a variable of the compiled kernel");
  return reinterpret_cast<void*>(address);
}

void LoadedKernel::allow_dynamic_shared(std::size_t bytes) const {
  check_driver(
      DRIVER(cuFuncSetAttribute)(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                 static_cast<int>(bytes)),
      "allow more shared memory");
}

void LoadedKernel::launch(const Stream& stream, const Sides& grid, const Sides& block,
                          std::size_t dynamic_shared_bytes, void** parameters) const {
  static const auto launch_kernel = DRIVER(cuLaunchKernel);
  const auto narrow = [](std::uint64_t count) { return static_cast<unsigned>(count); };
  check_driver(launch_kernel(function_, narrow(grid[0]), narrow(grid[1]), narrow(grid[2]),
                             narrow(block[0]), narrow(block[1]), narrow(block[2]),
                             narrow(dynamic_shared_bytes), stream.get(), parameters, nullptr),
               "launch it");
}

}  // namespace cudakit::gpu
