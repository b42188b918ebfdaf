// Launches of the kernels that are on no ladder. Each is a grid-stride loop.
#pragma once

#include "gpu/gpu.hpp"
#include "gpu/runtime.hpp"

namespace cudakit::gpu {

class LoopLaunch {
 public:
  static LoopLaunch of(const Properties& device, const DigitJob& job, const Options& options);
  static LoopLaunch of(const Properties& device, const WeightedJob& job, const Options& options);
  static LoopLaunch of(const Properties& device, const LinesJob& job, const Options& options);

  [[nodiscard]] const LaunchReport& report() const { return report_; }

  // Every address in these is on the device.
  /// Overwrites the job's counts.
  void count_digits(const Stream& stream, const DigitJob& job) const;
  /// `first_overflow` is lowered to each that is found.
  void weigh(const Stream& stream, const WeightedJob& job, const Term* terms,
             unsigned long long* first_overflow) const;
  void total_lines(const Stream& stream, const LinesJob& job) const;

 private:
  LoopLaunch(const Properties& device, const Rung& rung, const void* kernel, const Problem& problem,
             const Options& options);

  dim3 grid_;
  dim3 block_;
  LaunchReport report_;
};

}  // namespace cudakit::gpu
