// What the state folder holds of in-place batches that have not finished: for each, a journal and
// the list of its files. The same job can come back with other files, such as without one that
// failed.
#pragma once

#include <atomic>
#include <unordered_set>

#include "image/batch/journal.hpp"
#include "image/batch/plan.hpp"

namespace cudakit::batch {

class UnfinishedBatch {
 public:
  /// Starts the record of a batch of these items, or takes it up again.
  UnfinishedBatch(const std::string& folder, const std::string& heading,
                  const std::vector<Item>& items, bool dry_run);
  /// Another batch's.
  UnfinishedBatch(const std::string& path, const std::string& heading, bool dry_run);

  static std::string path_for(const std::string& folder, const std::string& heading,
                              const std::vector<Item>& items);
  /// The journals in the folder that have this heading.
  static std::vector<std::string> paths_in(const std::string& folder, const std::string& heading);

  [[nodiscard]] bool includes(const Item& item) const { return files_.contains(item.real_output); }
  /// Whether it has no file left that is not among these.
  [[nodiscard]] bool is_within(const std::vector<Item>& items) const;
  void forget() const;

  Journal journal;
  std::atomic<bool> was_heeded = false;

 private:
  std::unordered_set<std::string> files_;
};

}  // namespace cudakit::batch
