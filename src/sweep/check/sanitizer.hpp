// Launches under compute-sanitizer. With --sanitize that is memcheck and racecheck. Without, it is
// only a look for races between warps, which gives up within the usual limits of time.
#pragma once

#include "sweep/launch/watched_run.hpp"
#include "sweep/source/nvcc.hpp"

namespace cudakit::sweep {

/// The first finding in the tool's output, with its source lines. Empty if there is none.
std::string first_finding(std::string_view output);

class Sanitizer {
 public:
  /// With --sanitize, it fails as a missing GPU does if there is no compute-sanitizer.
  Sanitizer(const Nvcc* nvcc, const KernelOptions& options);

  /// Runs a program as the invocation that it is given, and says how that went.
  using Runner = std::function<RunOutcome(const Invocation&, const TimeLimits&)>;

  /// Checks the kernel's launches, and makes the row wrong for a finding. False if they could not
  /// be checked, which with --sanitize makes the row invalid.
  bool check(Row& row, const Invocation& program, const std::string& symbol,
             const Runner& run) const;

 private:
  bool is_asked_for_;
  std::string path_;
  TimeLimits limits_;
};

}  // namespace cudakit::sweep
