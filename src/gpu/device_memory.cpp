// Arrays that the caller has on a GPU already.
#include <cuda.h>
#include <dlfcn.h>

#include "gpu/gpu.hpp"
#include "gpu/runtime.hpp"

namespace cudakit::gpu {

// The runtime would start the driver to answer, which takes far longer than most jobs on the CPU.
// But a process that has GPU memory has loaded and started the driver itself.
std::optional<int> device_holding(const void* address) {
  const std::unique_ptr<void, int (*)(void*)> driver(
      dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), dlclose);
  if (!driver) return std::nullopt;
  const auto ask = reinterpret_cast<decltype(&cuPointerGetAttribute)>(
      dlsym(driver.get(), "cuPointerGetAttribute"));
  const auto pointer = reinterpret_cast<CUdeviceptr>(address);
  CUmemorytype type{};
  int index = 0;
  const bool found = ask != nullptr &&
                     ask(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer) == CUDA_SUCCESS &&
                     type == CU_MEMORYTYPE_DEVICE &&
                     ask(&index, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer) == CUDA_SUCCESS;
  return found ? std::optional(index) : std::nullopt;
}

void wait_for_device(int index) {
  select_device(index);
  check(cudaDeviceSynchronize(), "finish the GPU's earlier work");
}

void copy_from_device(const void* from, std::span<std::uint8_t> into) {
  check(cudaMemcpy(into.data(), from, into.size(), cudaMemcpyDeviceToHost), "copy memory");
}

}  // namespace cudakit::gpu
