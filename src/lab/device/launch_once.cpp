#include <deque>

#include "gpu/loaded_kernel.hpp"
#include "lab/kernel/lone_launch.hpp"

namespace cudakit::lab {

// The buffers have no guard zones, so that memcheck sees the first byte too many.
void launch_once(const LoneLaunch& launch) {
  gpu::select_device(launch.device);
  const gpu::Stream stream;
  const gpu::LoadedKernel kernel(launch.cubin.data(), launch.symbol);
  for (const auto& [symbol, values] : launch.variables)
    stream.copy(kernel.variable(symbol), values.data(), values.size());
  std::vector<gpu::DeviceBuffer> buffers;
  std::deque<AnyElement> values;
  std::vector<void*> parameters;
  for (const auto& parameter : launch.parameters) {
    if (const auto* buffer = std::get_if<Buffer>(&parameter)) {
      stream.copy(buffers.emplace_back(buffer->size()).data(), buffer->data(), buffer->size());
      values.push_back(AnyElement::of(buffers.back().data()));
    } else {
      values.push_back({std::get<std::uint64_t>(parameter)});
    }
    parameters.push_back(&values.back().bits);
  }
  try {
    if (launch.shared_bytes > 0) kernel.allow_dynamic_shared(launch.shared_bytes);
    kernel.launch(stream, launch.grid, launch.block, launch.shared_bytes, parameters.data());
    stream.wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the sweep's own launch will meet it.
  }
}

}  // namespace cudakit::lab
