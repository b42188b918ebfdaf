// The files of an in-place batch, as they are kept in the state folder until it has finished.
#pragma once

#include <unordered_map>

#include "image/batch/journal.hpp"
#include "image/batch/plan.hpp"

namespace cudakit::batch {

/// By a file's real path: the contents that a run found there, and those that it left.
using SeenContents = std::unordered_multimap<std::string, Fingerprint>;

struct BatchList {
  std::string name{};  ///< The same for every run of one command.
  std::string job{};
  /// By real path, each with a stamp that renaming does not change. An empty stamp is unknown.
  std::map<std::string, std::string> files{};
  std::set<std::string> folders{};  ///< Those that were named, each with its slash.
  std::set<std::string> trees{};    ///< The same, for a recursive batch.
  std::size_t records = 0;          ///< The least that the journal has for it.

  static BatchList of(const ImageFiles& request, const Plan& plan);
  static BatchList load(const std::string& path);
  void save(const std::string& path) const;

  /// Whether the batch has that file, or would find it if it were run again.
  [[nodiscard]] bool covers(const std::string& real_path) const;
  [[nodiscard]] std::size_t count_covered(const std::vector<Record>& all) const;

  /// Finds, among the plan's files, those that were renamed before their turn. False if none was.
  bool follow_renames(const Plan& plan);
  /// Whether `run`, which has no file left to do, took all of this batch's files that still exist.
  [[nodiscard]] bool is_finished_by(const BatchList& run, const std::vector<Record>& all,
                                    const SeenContents& seen) const;
};

}  // namespace cudakit::batch
