#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cudakit {

/// Parallel loops that nest: threads with no outer work left join the inner loops. So a batch
/// runs a file a core, and its last or only file runs on all of them.
class ThreadPool {
 public:
  /// Counts the calling thread. The others start only when a loop has work for them.
  explicit ThreadPool(unsigned threads) : threads_(threads) {}
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] unsigned threads() const { return threads_; }

  /// Runs task(0) to task(count - 1), started in that order. After an exception no more are
  /// started, and it is rethrown here.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& task);

  /// Runs task(first, count) on consecutive ranges of at most `grain` out of `total`.
  void for_ranges(std::size_t total, std::size_t grain,
                  const std::function<void(std::size_t, std::size_t)>& task);

  /// While it lasts, the loops of this thread, which is not the pool's, count as inner loops and go
  /// before all others. So threads that wait in an outer loop for their results help with them.
  struct Urgency {
    Urgency();
    ~Urgency();
  };

  /// Works on inner loops until `ready`, which is tried under a lock and again after wake().
  void help_until(const std::function<bool()>& ready);
  void wake();

 private:
  struct Loop {
    const std::function<void(std::size_t)>* task = nullptr;
    std::size_t count = 0;
    int depth = 0;
    bool is_urgent = false;
    std::size_t next = 0;
    std::size_t running = 0;
    std::exception_ptr failure{};
  };
  using Lock = std::unique_lock<std::mutex>;

  void start_workers(std::size_t wanted);
  void run_next(Loop& loop, Lock& lock);
  void work_until(const std::function<bool()>& done, int least_depth, Lock& lock);

  unsigned threads_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Loop*> open_loops_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace cudakit
