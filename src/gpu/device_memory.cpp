// Arrays that the caller has on a GPU already.
#include <cuda.h>
#include <dlfcn.h>

#include <array>

#include "gpu/gpu.hpp"
#include "gpu/runtime.hpp"

namespace cudakit::gpu {

namespace {

/// The runtime would start the driver to answer a question, which takes far longer than most jobs
/// on the CPU. But a process that has GPU memory has loaded and started the driver itself.
template <class Function>
Function* from_loaded_driver(const char* name) {
  const std::unique_ptr<void, int (*)(void*)> driver(
      dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), dlclose);
  return driver ? reinterpret_cast<Function*>(dlsym(driver.get(), name)) : nullptr;
}

}  // namespace

std::optional<int> device_holding(const void* address) {
  // Unlike the call for one attribute, this takes a host address without an error.
  const auto ask = from_loaded_driver<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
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

void copy_memory(const void* from, std::span<std::uint8_t> into) {
  check(cudaMemcpy(into.data(), from, into.size(), cudaMemcpyDefault), "copy memory");
  check(cudaStreamSynchronize(nullptr), "copy memory");  // A copy to a GPU may still be under way.
}

std::shared_ptr<std::uint8_t> allocate_on_device(int index, std::size_t size) {
  select_device(index);
  const auto buffer = std::make_shared<DeviceBuffer>(std::max<std::size_t>(size, 1));
  return {buffer, buffer->data()};
}

std::shared_ptr<void> keep_current_device() {
  const auto get = from_loaded_driver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext context = nullptr;
  if (get == nullptr || get(&context) != CUDA_SUCCESS || context == nullptr) return nullptr;
  return std::shared_ptr<CUctx_st>(
      context, from_loaded_driver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent"));
}

}  // namespace cudakit::gpu
