#pragma once

#include <functional>

#include "gpu/launch.hpp"
#include "sweep/probes.cuh"
#include "sweep/timing/sampler.hpp"

namespace cudakit::sweep {

/// A stream, and the instruments that a rig uses on it.
class Bench {
 public:
  explicit Bench(const gpu::Properties& device);

  [[nodiscard]] const gpu::Stream& stream() const { return stream_; }
  /// Throws DoesNotFit.
  [[nodiscard]] static gpu::DeviceBuffer allocate(std::uint64_t bytes);
  void generate(const Generator& generator, DType dtype, void* out, std::size_t n) const;

  /// Waits for it. Threads may call this at once.
  void download(std::span<std::uint8_t> into, const void* from) const;

  /// Times what `enqueue` queues. It must have run before, so that its kernels are loaded.
  double sample(const std::function<void()>& enqueue);

  /// Both are on the device. Where `b` is null, every byte of `a` is held to `byte`.
  bool differ(const void* a, const void* b, std::uint8_t byte, std::size_t bytes) const;

 private:
  double between_events(const std::function<void()>& enqueue) const;
  [[nodiscard]] unsigned grid() const { return static_cast<unsigned>(device_.multiprocessors) * 8; }

  const gpu::Properties& device_;
  gpu::Stream stream_;
  gpu::Event start_;
  gpu::Event stop_;
  gpu::DeviceBuffer zeros_;
  gpu::DeviceBuffer found_{sizeof(unsigned)};
  gpu::Owned<void*, cudaFreeHost> gate_;
  EventCost event_cost_;
};

}  // namespace cudakit::sweep
