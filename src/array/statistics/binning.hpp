#pragma once

#include <cmath>
#include <mutex>

#include "cudakit/report.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

/// A Distribution, in two passes on the host: one for its ends, and one for its counts.
class Binning {
 public:
  explicit Binning(unsigned bins) : bins_(bins) {}

  [[nodiscard]] bool is_done() const { return is_done_; }
  /// Threads may call this at once.
  void take(const ReduceJob& values);
  void end_pass();

  [[nodiscard]] const Distribution& distribution() const { return result_; }

 private:
  unsigned bins_;
  std::mutex mutex_;
  Distribution result_{HUGE_VAL, -HUGE_VAL};
  bool all_whole_ = true;
  bool is_done_ = false;
};

}  // namespace cudakit
