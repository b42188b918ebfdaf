// Lets a batch go on from where it stopped, with no file brightened twice.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <optional>

#include "base/log.hpp"
#include "image/batch/journal.hpp"
#include "image/batch/plan.hpp"

namespace cudakit::batch {

/// Keeps the journal that the request names. An in-place batch that names none gets one in the
/// state folder, which lasts until the batch has finished.
class Resumption {
 public:
  Resumption(const ImageFiles& request, const Adjustment& adjustment, const Plan& plan,
             bool dry_run, Log& log);

  enum class Earlier {
    not_done,
    done,
    changed_since,  ///< Done, but the output is no longer what was written.
  };
  /// What earlier runs did with the input that now has these contents.
  Earlier look_up(const Item& item, Bytes input);

  /// In place, call this before the file is replaced: it returns when the record is on the disk.
  void record(const Item& item, Bytes input, const Rope& output);

  /// Drops the journals that have served their purpose, or says how to go on.
  void finish(const std::vector<Item>& items, bool interrupted);

 private:
  /// Of an in-place batch with the same adjustment that did not finish.
  struct Unfinished {
    Unfinished(std::string path, std::string heading)
        : journal(std::move(path), std::move(heading), std::nullopt) {}

    Journal journal;
    std::atomic<bool> used = false;
  };

  void open_automatic(const Plan& plan, const std::string& prefix, bool dry_run);
  void read_unfinished(const std::string& prefix);
  void announce(const Journal& journal, std::atomic<bool>& announced);
  void retire(const std::vector<Item>& items);
  void rescue(const std::vector<Item>& items, std::uint64_t done);

  const ImageFiles& request_;
  Log& log_;
  std::string heading_;
  std::optional<Journal> journal_;
  std::atomic<bool> journal_used_ = false;
  std::list<Unfinished> unfinished_;
  std::mutex mutex_;
  std::string unsaved_;  ///< The records, where there is no journal to take them.
};

}  // namespace cudakit::batch
