// The search for one kernel's best block, in a program. It outlives the processes that it loses.
#pragma once

#include <list>

#include "sweep/expression.hpp"
#include "sweep/subjects/program/grid_search.hpp"
#include "sweep/subjects/program/profile.hpp"

namespace cudakit::sweep {

/// A row in the making.
struct Candidate {
  Row row;
  LaunchShape shape{};  ///< As it was last tried.
  std::vector<LaunchShape> tried{};
  std::vector<LaunchShape> faulted{};
  bool is_open = true;                     ///< It is neither found right, nor given up.
  std::vector<BlockConstant> constants{};  ///< What gives its block, with their new values.
  std::optional<Changes> changes{};        ///< If it needs a build of its own.
  /// By their names, the shares of the program's time that its other kernels save in that build.
  std::map<std::string, double> other_gains{};
  bool has_other_inputs = false;  ///< Its build gave the kernel those, so its result says nothing.
  /// From a build with its constants: the share of the kernel's time that they reach, and whether
  /// they give its grid too.
  double reach = 1;
  bool needs_another_grid = false;

  [[nodiscard]] FromProgram& origin() { return *row.program; }  // NOLINT(*-optional-access)
};

struct SearchContext {
  const SweepRequest& request;
  bool verifying;
  const gpu::Properties& device;
  const SourceFiles& sources;
  const std::vector<Combination>& combinations;  ///< The first is the program as it is.
};

/// What is known of a kernel in another build, from a run of that which was left alone.
struct Rebuilt {
  const KernelProfile& kernel;
  OutputVerdict output;
  bool is_only_kernel;
  double seconds;  ///< For timing it.
};

class KernelSearch {
 public:
  KernelSearch(const SearchContext& context, const KernelProfile& kernel);

  [[nodiscard]] const KernelProfile& kernel() const { return kernel_; }
  [[nodiscard]] const LaunchSite& site() const { return site_; }
  [[nodiscard]] bool is_done() const { return is_done_; }
  /// Whether the program's own launch failed, with nothing done to it.
  [[nodiscard]] bool fails_by_itself() const { return fails_by_itself_; }
  /// The kernel's launches before the one that is swept.
  [[nodiscard]] std::uint64_t skipped() const { return skipped_; }
  /// The program's own launch is the first.
  [[nodiscard]] std::list<Candidate>& candidates() { return candidates_; }
  [[nodiscard]] bool may_recommend(const Row& row) const {
    return row.time && candidates_.front().row.time &&
           (row.checked_by != CheckedBy::nothing || !context_.verifying);
  }
  /// The name of an array of values, one for each block, that are yet to be combined. Or empty.
  [[nodiscard]] std::string partial_results() const;
  /// The size of the largest copy to the host that the launch is known to feed.
  void set_fed_bytes(std::uint64_t bytes) { fed_bytes_ = bytes; }
  /// Adds what it knows of the data that the kernel makes.
  void describe_outputs(OutputRules& rules) const;

  /// In the program as it is: tries the other blocks, and times those that are right. If it throws
  /// Lost, another process can take it up again, unless it is then done. A process
  /// `is_disturbed` once another kernel has been swept in it.
  void examine(HeldLaunch& held, const agent::HeldKernel& launched, LaunchSite site,
               bool is_disturbed);
  /// In a build that was changed for the candidate. Throws Lost.
  void examine(HeldLaunch& held, const Launch& launch, Candidate& candidate,
               const Rebuilt& rebuilt);
  /// Leaves a row that was not found right without a time.
  void give_up(Row& row, const std::string& why) const;
  /// Gives the rows their warnings, speedups and the kernel's share, which other builds' runs may
  /// have had measured again.
  void finish(std::optional<double> share);

 private:
  [[nodiscard]] Candidate& own() { return candidates_.front(); }
  [[nodiscard]] Candidate candidate_for(const Sides& block, const std::string& defines) const;
  [[nodiscard]] std::vector<Sides> other_blocks() const;
  [[nodiscard]] NameLookup names(const Sides& block) const;
  [[nodiscard]] Launch launch_with(const LaunchShape& shape) const;
  [[nodiscard]] bool may_be_for_one_warp() const;
  void take_own_result(HeldLaunch& held, LaunchMemory& memory, bool is_disturbed);
  /// Why it is not right; empty if it is. Unless it `compares`, any result will do.
  std::string attempt(HeldLaunch& held, LaunchMemory& memory, const Launch& launch, Row& row,
                      bool compares);
  /// Why a block is not worth the run that its fault would cost; empty if it is.
  [[nodiscard]] std::string why_not_to_try(const Sides& block) const;
  void improve_grid(HeldLaunch& held, LaunchMemory& memory, Candidate& candidate,
                    const Guess& right);
  void relaunch(HeldLaunch& held, LaunchMemory& memory, Candidate& candidate);
  void time(HeldLaunch& held, const std::vector<std::pair<Row*, Launch>>& rows,
            double seconds) const;
  void set_constants(Candidate& candidate) const;
  void plan_builds();
  /// Of a launch in another build. Why it is not right; empty if it is.
  std::string judge(HeldLaunch& held, const Launch& launch, Candidate& candidate,
                    const Rebuilt& rebuilt);
  [[nodiscard]] std::vector<std::string> faults_of_the_result(bool is_own) const;
  void add_warnings(Row& row) const;

  const SearchContext& context_;
  const KernelProfile& kernel_;
  LaunchSite site_;
  Launch own_;
  std::uint64_t skipped_ = 0;
  std::uint64_t fed_bytes_ = 0;
  std::list<Candidate> candidates_;
  std::unique_ptr<KeptResult> result_;
  GridSearch grids_{context_.device};
  bool may_blank_ = true;
  int losses_ = 0;
  bool is_done_ = false;
  bool fails_by_itself_ = false;
};

}  // namespace cudakit::sweep
