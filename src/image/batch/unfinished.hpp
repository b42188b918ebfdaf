// What the state folder holds for one job: a journal, and a list of files for each in-place batch
// that has not finished. A record stays in the journal for as long as some list covers its file.
#pragma once

#include <atomic>
#include <list>

#include "base/log.hpp"
#include "image/batch/batch_list.hpp"

namespace cudakit::batch {

class UnfinishedBatches {
 public:
  /// Opens the job's journal, and adds this batch's list. A dry run only reads.
  UnfinishedBatches(std::string folder, const Job& job, const ImageFiles& request, const Plan& plan,
                    bool dry_run);

  static std::string journal_in(const std::string& folder, const Job& job);
  [[nodiscard]] Journal& journal() { return journal_; }

  /// Says once how to start afresh, for a record that the batch has heeded.
  void announce_resumption(const Record& heeded, Log& log);

  /// For a batch that has no file left to do. `seen` has the contents that it met and made. The
  /// batches whose files were all among its own have then finished too.
  void finish(const SeenContents& seen);
  /// For a batch that stopped, or in which a file failed. Its list stays, if it is `needed`.
  void leave(bool needed);

 private:
  [[nodiscard]] std::string path_of(const std::string& batch) const;
  /// Of every batch with the same correction, however it encodes.
  [[nodiscard]] std::vector<std::string> batch_names() const;
  [[nodiscard]] std::list<BatchList> load_lists() const;
  void adopt_old_journals(bool dry_run);
  void check_lists(bool dry_run);
  void refuse_other_encodings(const Plan& plan) const;
  void join(const Plan& plan);
  void drop_needless_records();
  void close();

  std::string folder_;
  Job job_;
  bool had_journal_;
  Journal journal_;
  BatchList own_;
  JournalLock running_;
  std::list<BatchList> lists_;  ///< As they were when they were last read.
  std::atomic<bool> has_announced_ = false;
};

}  // namespace cudakit::batch
