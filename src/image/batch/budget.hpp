#pragma once

#include <cstdint>
#include <mutex>

#include "base/threads/thread_pool.hpp"

namespace cudakit::batch {

/// Bounds the bytes that a batch holds at once. A file's size is known before it is read, and its
/// pixels' only after, so each takes its share in two steps. One that is larger than the whole
/// budget waits until it can work alone.
class Budget {
 public:
  Budget(std::uint64_t limit, ThreadPool& pool) : limit_(limit), pool_(pool) {}

  [[nodiscard]] std::uint64_t limit() const { return limit_; }

  /// For bytes that are held apart from any share, and must not stop one from working alone.
  /// With the files that may be about to join them, they get half of the budget.
  void set_aside(std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    aside_ = bytes;
  }

  class Share {
   public:
    Share(Budget& budget, std::uint64_t file_bytes);
    ~Share();
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    /// Call once.
    void start_work(std::uint64_t more_bytes);

   private:
    void take(std::uint64_t bytes, bool for_work);

    Budget& budget_;
    std::uint64_t bytes_ = 0;
    bool working_ = false;
  };

 private:
  std::uint64_t limit_;
  ThreadPool& pool_;
  std::mutex mutex_;
  std::uint64_t held_ = 0;
  std::uint64_t aside_ = 0;
  std::uint64_t unstarted_ = 0;  ///< Of `held_`, the files on which no work has begun.
  unsigned working_ = 0;
  unsigned waiting_ = 0;
};

}  // namespace cudakit::batch
