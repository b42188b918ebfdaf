// One launch under compute-sanitizer's memcheck and racecheck.
#pragma once

#include "lab/source/nvcc.hpp"

namespace cudakit::lab {

/// The first finding in the tool's output, with its source lines. Empty if there is none.
std::string first_finding(const std::vector<std::string>& output);

class Sanitizer {
 public:
  /// Fails as a missing GPU does, if there is no compute-sanitizer.
  explicit Sanitizer(const Nvcc& nvcc);

  struct Job {
    Row* row;
    Invocation launcher;  ///< Launches the row once, and then prints agent::launched_once.
    std::string symbol;   ///< Of the kernel.
  };

  /// A finding makes its row wrong, and one that could not be checked is invalid.
  void check(const std::vector<Job>& jobs, const SweepRequest& request) const;

 private:
  void check(const Job& job, const std::string& tool, double seconds) const;

  std::string path_;
};

}  // namespace cudakit::lab
