// One problem, set up on the GPU, on which rows are checked and timed. No CUDA types: a build
// without CUDA links sweep/without_cuda.cpp behind this header.
#pragma once

#include <memory>
#include <span>

#include "base/threads/thread_pool.hpp"
#include "sweep/subjects/built_in/operation_plan.hpp"

namespace cudakit::sweep {

/// Rows are named by their places among those that the rig was opened on.
class Rig {
 public:
  virtual ~Rig() = default;

  /// Runs the row once, rejects it if it cannot launch or is wrong, and adds what the GPU says of
  /// it.
  virtual void check(std::size_t row) = 0;
  /// Milliseconds, with the L2 cache flushed and launch latency kept out.
  virtual double sample(std::size_t row) = 0;
};

/// Thrown where a problem is too large for the GPU's memory.
struct DoesNotFit {
  std::string reason;
};

std::unique_ptr<Rig> open_operation_rig(const gpu::Properties& device, const OperationPlan& plan,
                                        std::span<Row> rows, bool verifying, ThreadPool& pool);

}  // namespace cudakit::sweep
