// Finding GPUs, and saying why there are none.

#include <cstdlib>

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "cudakit/error.hpp"
#include "gpu/gpu.hpp"
#include "gpu/runtime.hpp"

namespace cudakit::gpu {
namespace {

std::string explain_absence(cudaError_t status, const DriverInfo& driver) {
  if (driver.driver_version == 0) return "no NVIDIA driver is installed";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}, and {} is needed; update the driver",
                       driver.driver_version / 1000, driver.runtime_version / 1000);
  }
  if (status != cudaErrorNoDevice && status != cudaSuccess) {
    return fmt::format("CUDA could not start: {}", cudaGetErrorString(status));
  }
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr
             ? fmt::format("CUDA_VISIBLE_DEVICES=\"{}\" leaves no GPU visible", visible)
             : "the NVIDIA driver found no GPU";
}

int attribute(cudaDeviceAttr which, int index) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, index), "describe the GPU");
  return value;
}

}  // namespace

DriverInfo query_driver() {
  DriverInfo driver{.runtime_version = CUDART_VERSION};
  const cudaError_t status = cudaGetDeviceCount(&driver.count);
  if (cudaDriverGetVersion(&driver.driver_version) != cudaSuccess) driver.driver_version = 0;
  if (status != cudaSuccess) driver.count = 0;
  if (driver.count == 0) driver.why_none = explain_absence(status, driver);
  return driver;
}

Properties properties_of(int index) {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, index), "describe the GPU");
  return {.index = index,
          .name = device.name,
          .major = device.major,
          .minor = device.minor,
          .multiprocessors = device.multiProcessorCount,
          .threads_per_multiprocessor = device.maxThreadsPerMultiProcessor,
          .memory_bytes = device.totalGlobalMem,
          .l2_bytes = static_cast<std::uint64_t>(device.l2CacheSize),
          .shared_bytes_per_block = device.sharedMemPerBlock,
          .peak_bandwidth_gbs = peak_bandwidth_gbs(attribute(cudaDevAttrMemoryClockRate, index),
                                                   device.memoryBusWidth),
          .max_block_threads = device.maxThreadsPerBlock,
          .max_block = std::to_array(device.maxThreadsDim),
          .max_grid = std::to_array(device.maxGridSize),
          .blocks_per_multiprocessor = device.maxBlocksPerMultiProcessor,
          .registers_per_block = device.regsPerBlock,
          .shared_bytes_per_multiprocessor = device.sharedMemPerMultiprocessor,
          .most_shared_bytes_per_block = device.sharedMemPerBlockOptin,
          .reserved_shared_bytes = device.reservedSharedMemPerBlock};
}

Properties find_gpu(int index) {
  const DriverInfo driver = query_driver();
  if (driver.count == 0) throw Error(ErrorKind::gpu, driver.why_none);
  if (index < 0 || index >= driver.count) {
    throw Error(ErrorKind::gpu, fmt::format("there is no gpu:{}, only {}", index,
                                            counted(static_cast<unsigned>(driver.count), "GPU")));
  }
  return properties_of(index);
}

}  // namespace cudakit::gpu
