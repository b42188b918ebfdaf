#pragma once

#include <optional>
#include <vector>

#include "gpu/launch.hpp"
#include "gpu/loop_launch.hpp"

namespace cudakit::gpu {

/// A stream and its device memory. Each run() queues upload, kernel and download, and waits once;
/// lanes on other threads overlap with it. A job must fit on the GPU.
class VectorLane final : public VectorBackend {
 public:
  /// A lane that is `alone` holds its stream before each kernel, to keep launch latency out of the
  /// kernel's time. In a pipeline that would only slow it.
  VectorLane(const Properties& device, const Options& options, const Winners& winners, bool alone);

  std::uint64_t run(const ElementwiseJob& job, Report& report) override;
  std::uint64_t run(const WeightedJob& job, Report& report) override;
  Totals run(const ReduceJob& job, Report& report) override;
  void run(const DigitJob& job, Report& report) override;
  void run(const LinesJob& job, Report& report) override;

  /// Of the last job, on the device.
  [[nodiscard]] const std::uint8_t* result() const { return out_.data(); }

 private:
  struct Input {
    Operand operand;
    DType dtype;
  };

  const Launch& prepare(const Problem& problem, Report& report);
  template <class Job>
  LoopLaunch prepare_loop(const Job& job, Report& report);
  void* room_for_result(std::size_t size, Report& report);
  /// Queues the upload or the generating of each that is not on the device, and says where all are.
  std::vector<const void*> provide(std::span<const Input> inputs, std::size_t n, Report& report);
  void start_clock(bool may_hold);
  /// Stops the kernel's clock, downloads, waits, and adds the times to the report.
  void finish(void* to, const void* from, std::size_t size, Report& report);
  /// Where a kernel is to note its first overflow.
  unsigned long long* watch_for_overflow();
  std::uint64_t first_overflow();

  const Properties& device_;
  const Options& options_;
  const Winners& winners_;
  bool alone_;
  double Timing::* providing_ =
      nullptr;  ///< The stage that provide() counts as, if it did anything.
  Stream stream_;
  Event started_;
  Event provided_;
  Event launched_;
  Event computed_;
  Event downloaded_;
  DeviceBuffer in_;
  DeviceBuffer out_;
  DeviceBuffer terms_;
  DeviceBuffer totals_{sizeof(Totals)};
  std::optional<Launch> launch_;
};

}  // namespace cudakit::gpu
