// `sweep --run`: a program is built and run, and each of its kernels is swept at its first launch.
#pragma once

#include <list>

#include "lab/program/builder.hpp"
#include "lab/program/kernel_search.hpp"
#include "lab/program/running_program.hpp"
#include "lab/sanitizer.hpp"

namespace cudakit::lab {

class ProgramSweep {
 public:
  /// Reads the files, and fails on a wrong request.
  ProgramSweep(const SweepRequest& request, const Options& options, unsigned threads, Log& log);

  /// Fails with the compiler's message. It runs nothing.
  void build(const std::optional<gpu::Properties>& device);
  /// Gives the report its rows, and an error if the program failed after a launch.
  void run(const gpu::Properties& device, SweepReport& report);

 private:
  [[nodiscard]] Invocation invocation_of(const std::string& executable) const;
  [[nodiscard]] bool is_wanted(const Signature& kernel) const;
  [[nodiscard]] KernelSearch* search_for(const Signature& kernel);
  /// False if another process has to go on: this one was lost, or failed for what was done to it.
  bool run_as_it_is(const SearchContext& context, SweepReport& report);
  void conclude(const RunningProgram& program, SweepReport& report) const;
  void run_other_builds();
  void run_other_build(const Changes& changes, const Build& build, double seconds);
  void sanitize(const Sanitizer& sanitizer);

  const SweepRequest& request_;
  const Options& options_;
  Log& log_;
  SourceFiles sources_;
  std::vector<Combination> combinations_;
  Nvcc nvcc_;
  Builder builder_;
  TimeLimits limits_;
  std::time_t start_ = std::time(nullptr);
  std::string executable_;
  std::list<KernelSearch> searches_;
  std::vector<std::string> launched_;  ///< The name of each kernel, wanted or not.
  std::string failure_when_disturbed_;
};

}  // namespace cudakit::lab
