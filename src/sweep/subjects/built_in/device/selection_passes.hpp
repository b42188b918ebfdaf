#pragma once

#include "array/statistics/radix_selection.hpp"
#include "gpu/loop_launch.hpp"
#include "sweep/subjects/built_in/device/bench.hpp"

namespace cudakit::sweep {

/// The launches that find some quantiles. The host chooses each from the counts of the last, so
/// they are found once and then replayed, which leaves the host out of their time.
class SelectionPasses {
 public:
  /// `values` are on the device, and their generator is the one that made them.
  SelectionPasses(const gpu::Properties& device, const gpu::Stream& stream, const ReduceJob& values,
                  std::span<const Statistic> statistics, const Options& options);

  [[nodiscard]] const LaunchReport& first_launch() const { return passes_[0].launch.report(); }
  void enqueue() const;
  [[nodiscard]] std::string find_fault(ThreadPool& pool) const;

 private:
  struct Pass {
    gpu::LoopLaunch launch;
    DigitJob job;
    std::vector<std::uint64_t> prefixes;
    gpu::DeviceBuffer counts;
  };

  void enqueue(const Pass& pass) const;

  const gpu::Stream& stream_;
  ReduceJob values_;
  std::vector<double> percents_;
  RadixSelection selection_;
  std::vector<Pass> passes_;
  bool counts_agree_ = true;
};

}  // namespace cudakit::sweep
