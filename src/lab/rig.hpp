// One problem, set up on the GPU, on which rows are checked and timed. No CUDA types: a build
// without CUDA links lab/without_cuda.cpp behind this header.
#pragma once

#include <memory>
#include <span>

#include "base/threads/thread_pool.hpp"
#include "lab/kernel/file_plan.hpp"
#include "lab/operation_plan.hpp"

namespace cudakit::lab {

/// Rows are named by their places among those that the rig was opened on.
class Rig {
 public:
  virtual ~Rig() = default;

  /// Runs the row once, rejects it if it cannot launch or is wrong, and adds what the GPU says of
  /// it.
  virtual void check(std::size_t row) = 0;
  /// For checks that compare the rows with each other.
  virtual void finish_checks() {}
  /// Milliseconds, with the L2 cache flushed and launch latency kept out.
  virtual double sample(std::size_t row) = 0;
};

/// Thrown where a problem is too large for the GPU's memory.
struct DoesNotFit {
  std::string reason;
};

std::unique_ptr<Rig> open_operation_rig(const gpu::Properties& device, const OperationPlan& plan,
                                        std::span<Row> rows, bool verifying, ThreadPool& pool);

struct Launching {
  std::size_t row;
  std::string awkward_size{};  ///< Empty at the size that was asked for.
  bool is_reference = false;   ///< It is the launch that says what is right for the row.
};

/// Told before a user's kernel is launched, and with nothing once it has returned.
using LaunchWatch = std::function<void(const std::optional<Launching>&)>;

std::unique_ptr<Rig> open_kernel_rig(const gpu::Properties& device, const FilePlan& plan,
                                     std::span<Row> rows, bool verifying, const LaunchWatch& watch);

}  // namespace cudakit::lab
