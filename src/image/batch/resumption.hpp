// Lets a batch go on from where it stopped, and beside others, with no file brightened twice.
#pragma once

#include <sys/stat.h>

#include <array>
#include <mutex>
#include <optional>

#include "base/log.hpp"
#include "image/batch/unfinished.hpp"

namespace cudakit::batch {

/// Keeps the journal that the request names. An in-place batch keeps the state folder's as well, so
/// that runs with and without a journal of their own know of each other.
class Resumption {
 public:
  /// Fails if an in-place batch would have no journal, or one that is damaged.
  Resumption(const ImageFiles& request, const Rule& rule, const Plan& plan, bool dry_run, Log& log);

  /// While it lasts, no other process that shares a journal works on the file.
  using Claim = std::array<JournalLock, 2>;
  /// Nothing while another process has it.
  [[nodiscard]] std::optional<Claim> claim(const Item& item) const;

  enum class Earlier {
    not_done,
    done,
    outdated,  ///< The output is a result, but of an input that has changed since.
    replaced,  ///< A result was recorded for this path, but the file there is now another.
  };
  /// What earlier runs did with the input that now has these contents. In place, it also gives the
  /// item the light that was recorded for its original.
  Earlier look_up(Item& item, Bytes input);
  [[nodiscard]] bool is_in_place() const { return request_.in_place; }

  /// In place, call this before the file is replaced: it returns when the record is on the disk.
  void record(const Item& item, Bytes input, const Rope& output);

  /// Drops the records that have served their purpose, or says how to go on.
  void finish(const std::vector<Item>& items, bool interrupted);

 private:
  /// The records that had one result when the batch began.
  struct SameResults {
    std::vector<Record> records;
    bool are_checked = false;
    const Record* moved = nullptr;  ///< One whose result is no longer in its place.
    struct stat oldest{};           ///< Of the results that are.
  };

  /// The record whose result this file is, under another name than the recorded one.
  std::optional<Record> find_renamed(const Item& item, const Fingerprint& contents);
  void join_unfinished(const Job& job, const Plan& plan, bool dry_run);
  Earlier look_up_copy(const Item& item, const Fingerprint& input);
  Earlier look_up_in_place(Item& item, const Fingerprint& contents);
  void note_seen(const Item& item, const Fingerprint& contents);

  const ImageFiles& request_;
  Log& log_;
  std::optional<Journal> named_;
  std::optional<UnfinishedBatches> unfinished_;
  std::vector<Journal*> journals_;  ///< Those of the two that there are.
  std::mutex mutex_;
  std::map<Fingerprint, SameResults> earlier_;
  SeenContents seen_;
};

}  // namespace cudakit::batch
