// A user's program, in a child, from one kernel's first launch to the next.
#pragma once

#include "base/files/child_process.hpp"
#include "lab/program/held_launch.hpp"
#include "lab/sampler.hpp"

namespace cudakit::lab {

struct TimeLimits {
  double launch;
  double silence;     ///< With no launch at all, it is taken to hang.
  double repetition;  ///< With no new kernel, it is taken to have no more.
};

struct Sighting {
  std::string symbol;
  Geometry geometry;
  std::uint64_t return_address = 0;
};

class RunningProgram final : public HeldLaunch {
 public:
  RunningProgram(Invocation invocation, const TimeLimits& limits);

  /// Lets it go on, and holds the next new kernel. Nothing once it has ended or been stopped.
  std::optional<Sighting> next();

  /// After that: "it crashed: ...", with the last that it printed. Empty if nothing went wrong.
  [[nodiscard]] std::string failure() const;
  [[nodiscard]] bool has_ended_badly() const { return has_ended_badly_; }
  [[nodiscard]] bool was_cut_short() const { return was_cut_short_; }
  /// The symbols of kernels that it put into graphs.
  [[nodiscard]] const std::vector<std::string>& in_graphs() const { return in_graphs_; }
  /// The end of its stdout and stderr.
  [[nodiscard]] const std::string& output() const { return output_; }

  std::vector<agent::Region> survey() override;
  std::uint64_t argument(std::size_t index, std::size_t bytes) override;
  agent::Resources resources(const Geometry& geometry) override;
  Fingerprints run(const Geometry& geometry, unsigned in_shared) override;
  double time(const Geometry& geometry) override;
  void read(std::size_t region, bool as_found, std::uint64_t offset,
            std::span<std::uint8_t> into) override;
  void blank(std::size_t region, std::optional<std::uint8_t> byte) override;

 private:
  enum class Received { all, closed, too_late };

  /// Keeps reading its output meanwhile, or it would stall.
  Received receive(void* into, std::size_t count, double seconds);
  bool take_output();
  void end();
  std::string ask(const agent::Request& request, double seconds);
  template <class T>
  std::vector<T> ask_for(const agent::Request& request, double seconds);

  TimeLimits limits_;
  EventCost event_cost_;
  Descriptor socket_;
  std::unique_ptr<ChildProcess> child_;
  bool output_is_open_ = true;
  bool is_held_ = false;
  bool has_ended_badly_ = false;
  bool was_cut_short_ = false;
  std::string output_;
  std::string failure_;
  std::vector<std::string> in_graphs_;
};

}  // namespace cudakit::lab
