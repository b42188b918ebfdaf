// One launch under compute-sanitizer's memcheck and racecheck.
#pragma once

#include "sweep/launch/watched_run.hpp"
#include "sweep/source/nvcc.hpp"

namespace cudakit::sweep {

/// The first finding in the tool's output, with its source lines. Empty if there is none.
std::string first_finding(std::string_view output);

class Sanitizer {
 public:
  /// Fails as a missing GPU does, if there is no compute-sanitizer.
  Sanitizer(const Nvcc* nvcc, const KernelOptions& options);

  /// Runs a program as the invocation that it is given, and says how that went.
  using Runner = std::function<RunOutcome(const Invocation&, const TimeLimits&)>;

  /// Checks the kernel's launches. A finding makes the row wrong, and one that could not be checked
  /// is invalid.
  void check(Row& row, const Invocation& program, const std::string& symbol,
             const Runner& run) const;

 private:
  std::string path_;
  TimeLimits limits_;
};

}  // namespace cudakit::sweep
