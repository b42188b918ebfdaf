#pragma once

#include <array>
#include <optional>

#include "gpu/launch.hpp"

namespace cudakit::gpu {

/// A stream and its device memory. Each run() queues upload, kernel and download, and waits once;
/// lanes on other threads overlap with it. A job must fit on the GPU.
class VectorLane final : public VectorBackend {
 public:
  /// A lane that is `alone` holds its stream before each kernel, to keep launch latency out of the
  /// kernel's time. In a pipeline that would only slow it.
  VectorLane(const Properties& device, const Options& options, const Winners& winners, bool alone);

  std::uint64_t run(const ElementwiseJob& job, Report& report) override;
  Totals run(const ReduceJob& job, Report& report) override;

  /// Of the last job, on the device.
  [[nodiscard]] const std::uint8_t* result() const { return out_.data(); }

 private:
  const Launch& prepare(const Problem& problem, Report& report);
  /// Queues the upload or the generating of each operand, and starts the kernel's clock.
  void provide(std::span<const Operand> operands, DType dtype, std::size_t n, Report& report);
  /// Stops the kernel's clock, downloads, waits, and adds the times to the report.
  void finish(void* to, const void* from, std::size_t size, Report& report);

  const Properties& device_;
  const Options& options_;
  const Winners& winners_;
  bool alone_;
  bool uploaded_ = false;
  Stream stream_;
  Event started_;
  Event provided_;
  Event launched_;
  Event computed_;
  Event downloaded_;
  std::array<DeviceBuffer, 2> in_;
  DeviceBuffer out_;
  DeviceBuffer totals_{sizeof(Totals)};
  std::optional<Launch> launch_;
};

}  // namespace cudakit::gpu
