#pragma once

#include "base/buffer.hpp"
#include "base/thread_pool.hpp"
#include "core/backend.hpp"

namespace cudakit::cpu {

/// Spreads a job over the pool's threads.
class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(ThreadPool& pool) : pool_(pool) {}

  void run(const ElementwiseJob& job, Report& report) override;
  Totals run(const ReduceJob& job, Report& report) override;
  std::uint64_t run(const ToneJob& job, Report& report) override;

 private:
  /// Points a generated operand at its values, and returns the memory that holds them.
  Buffer materialise(Operand& operand, DType dtype, std::uint64_t n, Report& report);

  ThreadPool& pool_;
};

}  // namespace cudakit::cpu
