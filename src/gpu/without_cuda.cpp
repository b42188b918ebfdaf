#include "cudakit/error.hpp"
#include "gpu/gpu.hpp"

namespace cudakit::gpu {
namespace {

constexpr const char* not_built =
    "this cudakit was built without CUDA; rebuild it with nvcc 12.4 or later on the PATH";

}  // namespace

DriverInfo query_driver() {
  return {.why_none = not_built};
}

Properties properties_of(int /*index*/) {
  throw Error(ErrorKind::gpu, not_built);
}

Properties find_gpu(int index) {
  return properties_of(index);
}

std::optional<int> device_holding(const void* /*address*/) {
  return std::nullopt;
}

void wait_for_device(int /*index*/) {
  throw Error(ErrorKind::gpu, not_built);
}

void copy_memory(const void* /*from*/, std::span<std::uint8_t> /*into*/) {
  throw Error(ErrorKind::gpu, not_built);
}

std::shared_ptr<std::uint8_t> allocate_on_device(int /*index*/, std::size_t /*size*/) {
  throw Error(ErrorKind::gpu, not_built);
}

std::shared_ptr<void> keep_current_device() {
  return nullptr;
}

std::unique_ptr<Gpu> open_gpu(int /*index*/, const Options& /*options*/,
                              const Winners& /*winners*/) {
  throw Error(ErrorKind::gpu, not_built);
}

}  // namespace cudakit::gpu
