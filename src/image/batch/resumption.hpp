// Lets a batch go on from where it stopped, with no file brightened twice.
#pragma once

#include <list>
#include <mutex>
#include <optional>

#include "base/log.hpp"
#include "image/batch/unfinished.hpp"

namespace cudakit::batch {

/// Keeps the journal that the request names. An in-place batch that names none gets one in the
/// state folder, which lasts until the batch has finished.
class Resumption {
 public:
  Resumption(const ImageFiles& request, const Correction& correction, const Plan& plan,
             bool dry_run, Log& log);

  enum class Earlier {
    not_done,
    done,
    changed_since,  ///< Done, but the output is no longer what was written.
  };
  /// What earlier runs did with the input that now has these contents. In place, it also gives the
  /// item the brightness that was recorded for its original.
  Earlier look_up(Item& item, Bytes input);
  [[nodiscard]] bool is_in_place() const { return request_.in_place; }

  /// In place, call this before the file is replaced: it returns when the record is on the disk.
  void record(const Item& item, Bytes input, const Rope& output);

  /// Drops the journals that have served their purpose, or says how to go on.
  void finish(const std::vector<Item>& items, bool interrupted);

 private:
  void open_unfinished(const Plan& plan, bool dry_run);
  Earlier look_up_in_place(Item& item, const Fingerprint& now);
  void rescue(const std::vector<Item>& items, std::uint64_t done);

  const ImageFiles& request_;
  Log& log_;
  std::string heading_;
  std::optional<Journal> named_;
  /// With this adjustment. Unless the request names a journal, its own is among them.
  std::list<UnfinishedBatch> unfinished_;
  UnfinishedBatch* own_ = nullptr;
  std::mutex mutex_;
  std::string unsaved_;  ///< The records, where there is no journal to take them.
};

}  // namespace cudakit::batch
