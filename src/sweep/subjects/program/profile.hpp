// A run of a program that is left alone: what it launches, and where its time on the GPU goes.
#pragma once

#include <deque>

#include "sweep/check/host_copies.hpp"
#include "sweep/launch/watched_run.hpp"
#include "sweep/source/signature.hpp"

namespace cudakit::sweep {

struct KernelProfile {
  struct Tally {
    std::uint64_t skipped = UINT64_MAX;  ///< The kernel's launches before the first of them.
    std::uint64_t nanoseconds = 0;
    std::uint64_t launches = 0;
  };

  std::string symbol;
  Signature signature;
  std::string label = signature.name;  ///< With the parameters, if another kernel has its name.
  std::string caller{};
  /// Of its first launch outside a graph. It has no block if there was none.
  LaunchShape first_shape{};
  std::uint64_t launches = 0;
  std::uint64_t graph_launches = 0;
  std::uint64_t nanoseconds = 0;
  /// By their shape, and then by the power of two above their time.
  std::map<LaunchShape, std::map<int, Tally>> tallies{};

  [[nodiscard]] bool can_be_held() const { return first_shape.block[0] > 0; }
  [[nodiscard]] bool is_of_a_library() const;
  /// Of the shape that takes most of its time, the first launch that is about as long as usual.
  [[nodiscard]] agent::WantedLaunch heaviest() const;
  /// The grids that it has with that block.
  [[nodiscard]] std::vector<Sides> grids_with(const Sides& block) const;
};

struct Profile {
  std::deque<KernelProfile> kernels{};
  std::uint64_t nanoseconds = 0;
  std::unique_ptr<HostCopies> copies{};
  RunOutcome outcome{};

  /// Takes in a notice of the agent's.
  void hear(agent::Message notice, std::string payload, const SourceFiles& sources);

  /// Whether the program ran to its end, so that its times and copies are all there.
  [[nodiscard]] bool is_whole() const { return outcome.failure.empty() && !outcome.was_cut_short; }
  /// Nothing for a kernel whose times were lost, as when the program crashes.
  [[nodiscard]] std::optional<double> share_of(const KernelProfile& kernel) const;
  /// The largest grid of a kernel that has atomics; 0 if none has.
  [[nodiscard]] std::uint64_t adding_blocks() const;
  /// The same kernel in this, another build. A template's arguments may be among what was changed.
  [[nodiscard]] const KernelProfile* counterpart_of(const KernelProfile& kernel,
                                                    const Profile& own) const;
  /// Whether one of its kernels takes clearly more or less time in another build.
  [[nodiscard]] bool differs_in_time(const KernelProfile& kernel, const KernelProfile& other) const;
  /// Gives each kernel the shorter of its times in two runs, since disturbances only add to them.
  void keep_shorter_times(const Profile& again);
};

}  // namespace cudakit::sweep
