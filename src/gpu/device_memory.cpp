// Arrays that the caller has on a GPU already.
#include <cuda.h>
#include <dlfcn.h>

#include <array>

#include "gpu/gpu.hpp"
#include "gpu/runtime.hpp"

namespace cudakit::gpu {

// The runtime would start the driver to answer, which takes far longer than most jobs on the CPU.
// But a process that has GPU memory has loaded and started the driver itself.
std::optional<int> device_holding(const void* address) {
  const std::unique_ptr<void, int (*)(void*)> driver(
      dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), dlclose);
  if (!driver) return std::nullopt;
  // Unlike the call for one attribute, this takes a host address without an error.
  const auto ask = reinterpret_cast<decltype(&cuPointerGetAttributes)>(
      dlsym(driver.get(), "cuPointerGetAttributes"));
  unsigned type = 0;
  int index = 0;
  std::array questions{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> answers{&type, &index};
  const bool is_known = ask != nullptr && address != nullptr &&
                        ask(questions.size(), questions.data(), answers.data(),
                            reinterpret_cast<CUdeviceptr>(address)) == CUDA_SUCCESS;
  return is_known && type == CU_MEMORYTYPE_DEVICE ? std::optional(index) : std::nullopt;
}

void wait_for_device(int index) {
  select_device(index);
  check(cudaDeviceSynchronize(), "finish the GPU's earlier work");
}

void copy_from_device(const void* from, std::span<std::uint8_t> into) {
  check(cudaMemcpy(into.data(), from, into.size(), cudaMemcpyDeviceToHost), "copy memory");
}

}  // namespace cudakit::gpu
