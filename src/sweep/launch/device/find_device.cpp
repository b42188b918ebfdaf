// The part of agent_file.hpp that only a build with CUDA has.
#include "sweep/launch/agent_file.hpp"
#include "sweep/launch/driver.hpp"

/// From cmake/Agent.cmake.
extern "C" const std::uint8_t cudakit_agent[], cudakit_agent_end[];

namespace cudakit::sweep {

AgentImage agent_image() {
  return {{+cudakit_agent, +cudakit_agent_end}, CUDAKIT_AGENT_HAS_CUPTI};
}

gpu::Properties find_device(int index) {
  int version = 0;
  CUdevice device = 0;
  DRIVER(cuDriverGetVersion)(&version);
  if (version / 1000 < CUDA_VERSION / 1000 || DRIVER(cuInit)(0) != CUDA_SUCCESS ||
      DRIVER(cuDeviceGet)(&device, index) != CUDA_SUCCESS)
    return gpu::find_gpu(index);  // It fails with the cause and the remedy.
  const auto number = [&](CUdevice_attribute which) {
    int value = 0;
    DRIVER(cuDeviceGetAttribute)(&value, which, device);
    return value;
  };
  const auto bytes = [&](auto which) { return static_cast<std::uint64_t>(number(which)); };
  std::array<char, 256> name{};
  DRIVER(cuDeviceGetName)(name.data(), static_cast<int>(name.size()) - 1, device);
  return {
      .index = index,
      .name = name.data(),
      .major = number(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
      .minor = number(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .multiprocessors = number(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .threads_per_multiprocessor = number(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .l2_bytes = bytes(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
      .peak_bandwidth_gbs =
          gpu::peak_bandwidth_gbs(number(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
                                  number(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)),
      .blocks_per_multiprocessor = number(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      .registers_per_block = number(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
      .shared_bytes_per_multiprocessor =
          bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .most_shared_bytes_per_block = bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .reserved_shared_bytes = bytes(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)};
}

}  // namespace cudakit::sweep
