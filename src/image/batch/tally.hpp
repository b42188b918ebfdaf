#pragma once

#include <mutex>
#include <unordered_map>

#include "base/log.hpp"
#include "image/batch/plan.hpp"

namespace cudakit::batch {

/// Adds what came of each file to the batch's report, its log and its progress, from any thread.
class Tally {
 public:
  Tally(const Options& options, Log& log, Report& report)
      : options_(options), log_(log), report_(report) {}

  /// For each item of the plan, before any work.
  void expect(const Item& item);
  /// For an item that has been settled.
  void add(Item& item, const Report& part);
  /// For work that belongs to no one file.
  void add(const Report& part);
  void finish(std::vector<Item>& items);

  [[nodiscard]] bool expects_any() const { return progress_.total > 0; }

 private:
  void log_outcome(const FileReport& file);

  const Options& options_;
  Log& log_;
  Report& report_;
  std::mutex mutex_;
  Progress progress_;
  std::unordered_map<std::string, std::uint64_t> files_warned_;  ///< By the warning's text.
  std::uint64_t unlogged_warnings_ = 0;
};

}  // namespace cudakit::batch
