#pragma once

#include <functional>

#include "gpu/launch.hpp"
#include "lab/probes.cuh"
#include "lab/sampler.hpp"

namespace cudakit::lab {

/// A stream, and the instruments that both kinds of rig use on it.
class Bench {
 public:
  explicit Bench(const gpu::Properties& device);

  [[nodiscard]] const gpu::Stream& stream() const { return stream_; }
  /// Throws DoesNotFit.
  [[nodiscard]] static gpu::DeviceBuffer allocate(std::uint64_t bytes);
  void generate(const Generator& generator, DType dtype, void* out, std::size_t n) const;
  /// Fills every multiprocessor's shared memory.
  void spoil_shared(unsigned word) const;

  /// Waits for it. Threads may call this at once.
  void download(std::span<std::uint8_t> into, const void* from) const;

  /// Times what `enqueue` queues. It must have run before, so that its kernels are loaded.
  double sample(const std::function<void()>& enqueue);

  /// With no tolerance, bit for bit. `b` is on the device, or generated.
  kernels::Differences compare(const void* a, const Operand& b, DType dtype, std::size_t n,
                               Tolerance tolerance = {}) const;

 private:
  double between_events(const std::function<void()>& enqueue) const;
  [[nodiscard]] unsigned grid() const { return static_cast<unsigned>(device_.multiprocessors) * 8; }

  const gpu::Properties& device_;
  gpu::Stream stream_;
  gpu::Event start_;
  gpu::Event stop_;
  gpu::DeviceBuffer zeros_;
  gpu::DeviceBuffer found_{sizeof(kernels::Differences)};
  gpu::Owned<void*, cudaFreeHost> gate_;
  EventCost event_cost_;
};

}  // namespace cudakit::lab
