#pragma once

#include <mutex>
#include <unordered_map>

#include "base/log.hpp"
#include "image/batch/plan.hpp"

namespace cudakit::batch {

/// Adds what came of each file to the batch's report, its log and its progress, from any thread.
class Tally {
 public:
  Tally(const Options& options, Log& log, Report& report, bool tone_is_fixed)
      : options_(options), log_(log), report_(report), tone_is_fixed_(tone_is_fixed) {}

  /// For each item of the plan, before any work.
  void expect(const Item& item);
  /// For an item that has been settled.
  void add(Item& item, const Report& part);
  /// For work that belongs to no one file.
  void add(const Report& part);
  void finish(std::vector<Item>& items, Purpose purpose);

  [[nodiscard]] bool expects_any() const { return progress_.total > 0; }

 private:
  void note_clipping(const Item& item, const ImageResult& image);
  void log_outcome(const Item& item);

  const Options& options_;
  Log& log_;
  Report& report_;
  bool tone_is_fixed_;
  std::mutex mutex_;
  Progress progress_;
  std::unordered_map<std::string, std::uint64_t> files_warned_;  ///< By the warning's words.
  std::uint64_t unlogged_warnings_ = 0;
  std::uint64_t much_clipped_ = 0;
  std::pair<double, std::string> most_clipped_;  ///< The share, and the file.
};

}  // namespace cudakit::batch
