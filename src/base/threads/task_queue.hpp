#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cudakit {

/// Runs tasks in the background, in the order that they come, on no more than so many threads.
class TaskQueue {
 public:
  explicit TaskQueue(std::size_t most_threads) : most_threads_(most_threads) {}

  /// The task must not throw.
  void add(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    if (idle_ <= tasks_.size() && threads_.size() < most_threads_)
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    tasks_.push_back(std::move(task));
    added_.notify_one();
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    for (++idle_; added_.wait(lock, stop, [&] { return !tasks_.empty(); }); ++idle_) {
      --idle_;
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::size_t most_threads_;
  std::size_t idle_ = 0;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;  ///< Last, so that they end before the rest goes.
};

}  // namespace cudakit
