// One run of a command, with the agent in each of its processes that uses CUDA.
#pragma once

#include <list>

#include "base/files/child_process.hpp"
#include "base/threads/stopwatch.hpp"
#include "sweep/launch/held_launch.hpp"
#include "sweep/timing/sampler.hpp"

namespace cudakit::sweep {

/// In seconds.
struct TimeLimits {
  explicit TimeLimits(const KernelOptions& options)
      : launch(options.seconds_for_a_launch()),
        silence(options.timeout_seconds.value_or(120)),
        repetition(options.timeout_seconds.value_or(20)) {}

  double launch;
  double silence;     ///< With no launch at all, it is taken to hang.
  double repetition;  ///< With no new kernel, it is taken to have no more.
};

struct RunOutcome {
  std::string failure{};  ///< "it crashed (...)", with the last that it printed. Empty for none.
  bool was_cut_short = false;  ///< It was stopped while it launched the same kernels.
  std::string trouble{};       ///< Why the agent could not watch one of its processes.
  bool has_used_cuda = false;
  bool has_left_children = false;
  std::string output{};  ///< The end of its stdout and stderr.
};

class WatchedRun final : public HeldLaunch {
 public:
  /// Is given the notices of kernels, times and copies. It returns false to end the run.
  using Listener = std::function<bool(agent::Message notice, std::string payload)>;

  WatchedRun(Invocation invocation, agent::Plan plan, TimeLimits limits, Listener listener = {});

  /// Lets it go on until a launch is held. Nothing once it has ended or is to be stopped.
  std::optional<agent::HeldKernel> next();
  /// Lets it go on to its end, and stops what is left of it.
  RunOutcome finish();

  std::vector<agent::Region> survey(const std::vector<std::uint64_t>& cuts) override;
  agent::Resources resources(const Launch& launch) override;
  Fingerprints run(const Launch& launch, unsigned in_shared) override;
  double time(const Launch& launch) override;
  void read(std::size_t region, bool as_found, std::uint64_t offset,
            std::span<std::uint8_t> into) override;
  void blank(std::size_t region, agent::Blank blank) override;

  // For a bare kernel, before the survey.
  std::uint64_t load(Bytes image, const std::string& symbol);
  std::uint64_t variable(std::uint64_t kernel, const std::string& symbol);
  std::uint64_t allocate(const agent::Region& region);
  void write(std::uint64_t address, Bytes bytes);

  /// Lets the program go on as if the held launch did nothing. That must have been run before.
  void undo();
  /// Closes the socket of the held process, which then exits.
  void dismiss();

 private:
  using Incoming = std::pair<agent::Message, std::string>;

  void take_output();
  void accept_process();
  /// A process that has something to say. Negative if none had within a moment.
  int wait_for_notice();
  /// Keeps reading the output meanwhile, or the program would stall. Throws Lost.
  void receive(int socket, void* into, std::size_t count, double seconds);
  Incoming receive(int socket, double seconds);
  void hear(Incoming notice);
  /// Whether it has ended, or passed a limit.
  bool is_over();
  std::string ask(agent::Message order, const std::string& payload, double seconds = chore_seconds);

  /// For the agent's own work, which grows with the program's memory.
  static constexpr double chore_seconds = 120;

  agent::Plan plan_;
  TimeLimits limits_;
  Listener listener_;
  EventCost event_cost_;
  Descriptor listening_;
  std::list<Descriptor> processes_;
  int held_ = -1;
  std::unique_ptr<ChildProcess> child_;
  bool output_is_open_ = true;
  bool is_over_ = false;
  Stopwatch since_notice_;
  std::optional<Stopwatch> since_end_;
  double repeating_ms_ = 0;
  RunOutcome outcome_;
};

}  // namespace cudakit::sweep
