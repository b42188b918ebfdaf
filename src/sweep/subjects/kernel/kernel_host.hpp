// A process for a kernel that has no program. It has seeded buffers, each between two guard zones.
#pragma once

#include "sweep/check/launch_memory.hpp"
#include "sweep/launch/watched_run.hpp"
#include "sweep/subjects/kernel/kernel_plan.hpp"

namespace cudakit::sweep {

/// A row's launch at some size, with its expressions worked out.
struct PlannedLaunch {
  PlannedLaunch(const KernelPlan& plan, const Row& row, const Size& of);

  const Compiled* code;
  Size size;
  Call call;
  LaunchShape shape;
};

/// Whether two calls would be given the very same buffers.
bool have_the_same_buffers(const Call& a, const Call& b);

class KernelHost {
 public:
  KernelHost(Invocation host, const TimeLimits& limits) : run_(std::move(host), {}, limits) {}

  /// Frees any buffers, and makes those of the call. Throws Refused if they do not fit.
  void set_up(const PlannedLaunch& planned, bool with_guards);
  /// On those buffers, which the call may take in another order. Throws Refused.
  Launch launch_of(const PlannedLaunch& planned);

  [[nodiscard]] WatchedRun& run() { return run_; }
  [[nodiscard]] LaunchMemory& memory() { return *memory_; }  // NOLINT(*-optional-access)
  /// One for each of the memory's arrays.
  [[nodiscard]] const std::vector<Argument>& buffers() const { return buffers_.arguments; }

 private:
  void seed(const Argument& argument, std::size_t number, const agent::Region& region);

  WatchedRun run_;
  Call buffers_;
  std::vector<agent::Region> regions_;
  std::map<const Compiled*, std::uint64_t> kernels_;
  std::optional<LaunchMemory> memory_;
};

}  // namespace cudakit::sweep
