// The runs of a program and of its other builds, with the agent in them.
#pragma once

#include "sweep/launch/agent_file.hpp"
#include "sweep/subjects/program/kernel_search.hpp"
#include "sweep/subjects/program/program.hpp"

namespace cudakit::sweep {

/// The program with some changes, after a run that was left alone.
struct Variant {
  Profile profile{};
  OutputVerdict output{};
  std::string fault{};  ///< Why it is of no use: it does not build, fails or gives other data.
};

class ProgramRuns {
 public:
  /// Runs the program as it is.
  ProgramRuns(const SearchContext& context, Program& program, Build own);

  [[nodiscard]] const Profile& own() const { return own_; }
  [[nodiscard]] const Build& own_build() const { return own_build_; }
  /// The program is run for each only the first time.
  const Variant& variant(const Changes& changes);
  /// How many times as fast those changes make it on the GPU, by runs of the two in turn.
  std::optional<double> measure_speedup(const Changes& changes);

  /// A run that holds those launches. `seen` gets what it copies to the host.
  [[nodiscard]] std::unique_ptr<WatchedRun> hold(const Build& build,
                                                 std::vector<agent::WantedLaunch> wanted,
                                                 Profile* seen = nullptr) const;
  [[nodiscard]] Invocation unwatched(const Changes& changes);

  /// Once the kernels have been examined. `again` is another whole run of the program as it is.
  void learn_of_outputs(const OutputRules& rules, const Profile* again);
  /// Runs the program with that launch undone. Returns the size of the largest copy that changes.
  std::uint64_t find_what_is_fed(const KernelSearch& search);
  /// Leaves the user's build, and the files that the program writes, as its own run does.
  void clean_up();

 private:
  [[nodiscard]] std::unique_ptr<WatchedRun> start(const Build& build, agent::Plan plan,
                                                  TimeLimits limits, Profile* seen) const;
  [[nodiscard]] Profile profile(const Build& build, bool wants_copies) const;
  void confirm_times(Profile& seen, const Changes& changes);

  const SearchContext& context_;
  Program& program_;
  Build own_build_;
  Changes own_changes_;
  AgentFile agent_;
  std::vector<std::string> cupti_paths_;
  bool has_variants_;  ///< It may be built or run in other ways.
  Profile own_{};
  bool has_confirmed_own_times_ = false;
  OutputRules rules_;
  std::map<Changes, Variant> variants_;
};

}  // namespace cudakit::sweep
