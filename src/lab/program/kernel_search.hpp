// The search for one kernel's best block, in a program. It outlives the processes that it loses.
#pragma once

#include "gpu/gpu.hpp"
#include "lab/expression.hpp"
#include "lab/program/geometries.hpp"
#include "lab/program/own_result.hpp"

namespace cudakit::lab {

struct Candidate {
  Row row;
  Geometry geometry;     ///< As it was last tried.
  FromProgram origin{};  ///< For the row, once it is finished.
  std::vector<Geometry> tried{};
  bool is_open = true;               ///< It is neither found right, nor given up.
  std::optional<Changes> changes{};  ///< If it needs a build of its own.
  std::string executable{};          ///< Where it was found right.
  std::string symbol{};
};

struct SearchContext {
  const SweepRequest& request;
  bool verifying;
  const gpu::Properties& device;
  const SourceFiles& sources;
  const std::vector<Combination>& combinations;  ///< The first is the program as it is.
};

class KernelSearch {
 public:
  KernelSearch(const SearchContext& context, Signature kernel, LaunchSite site,
               const Geometry& own);

  [[nodiscard]] const Signature& kernel() const { return kernel_; }
  [[nodiscard]] bool is_done() const { return is_done_; }
  /// Whether the program's own launch failed, with nothing done to it.
  [[nodiscard]] bool fails_by_itself() const { return fails_by_itself_; }
  /// The program's own launch is the first.
  [[nodiscard]] std::vector<Candidate>& candidates() { return candidates_; }

  /// In the program as it is: tries the other blocks, and times those that are right. If it throws
  /// Lost, another process can take it up again, unless it is then done. A process
  /// `is_disturbed` once another kernel has been swept in it.
  void examine(HeldLaunch& launch, const Geometry& own, bool is_disturbed);
  /// In a build that was changed for the candidate. Throws Lost.
  void examine(HeldLaunch& launch, const Geometry& geometry, Candidate& candidate, double seconds);
  /// Leaves a candidate that was not found right without a time.
  void give_up(Candidate& candidate, const std::string& why) const;

  /// In the order of their blocks, with their speedups.
  [[nodiscard]] std::vector<Row> rows() const;

 private:
  [[nodiscard]] Row row_for(const Sides& block, const std::string& defines) const;
  [[nodiscard]] std::vector<Sides> other_blocks() const;
  void read_arguments(HeldLaunch& launch);
  [[nodiscard]] NameLookup names(const Sides& block) const;
  void take_own_result(HeldLaunch& launch, LaunchMemory& memory, bool is_disturbed);
  /// Why it is not right; empty if it is.
  std::string attempt(HeldLaunch& launch, LaunchMemory& memory, const Geometry& geometry,
                      Candidate& candidate);
  void relaunch(HeldLaunch& launch, LaunchMemory& memory, Candidate& candidate);
  void time(HeldLaunch& launch, const std::vector<Candidate*>& timed, double seconds) const;
  void count_work(Row& row) const;
  void plan_builds();
  void add_warnings(Row& row) const;
  [[nodiscard]] std::string describe_change(const std::vector<Knob>& knobs) const;

  const SearchContext& context_;
  Signature kernel_;
  LaunchSite site_;
  Geometry own_;
  std::map<std::string, double> arguments_;
  std::vector<Candidate> candidates_;
  std::optional<OwnResult> result_;
  std::optional<GridRule> rule_;  ///< The one that has been found to hold.
  bool may_blank_ = true;
  int losses_ = 0;
  bool is_done_ = false;
  bool fails_by_itself_ = false;
};

}  // namespace cudakit::lab
