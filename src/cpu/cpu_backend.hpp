#pragma once

#include "base/threads/thread_pool.hpp"
#include "ops/jobs.hpp"

namespace cudakit::cpu {

/// Spreads a job in host memory over the pool's threads.
class CpuBackend : public Backend {
 public:
  explicit CpuBackend(ThreadPool& pool) : pool_(pool) {}

  std::uint64_t run(const ElementwiseJob& job, Report& report) override;
  std::uint64_t run(const WeightedJob& job, Report& report) override;
  Totals run(const ReduceJob& job, Report& report) override;
  void run(const DigitJob& job, Report& report) override;
  void run(const LinesJob& job, Report& report) override;
  std::uint64_t run(const ToneJob& job, Report& report) override;
  Histogram run(const HistogramJob& job, Report& report) override;
  std::optional<Effect> run(const StageJob& job, Report& report) override;

 private:
  ThreadPool& pool_;
};

}  // namespace cudakit::cpu
