#include "base/threads/thread_pool.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

namespace cudakit {
namespace {

/// How many loops this thread is inside.
thread_local int nesting = 0;
thread_local bool urgent = false;

}  // namespace

ThreadPool::Urgency::Urgency() {
  ++nesting;
  urgent = true;
}

ThreadPool::Urgency::~Urgency() {
  --nesting;
  urgent = false;
}

ThreadPool::~ThreadPool() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::start_workers(std::size_t wanted) {
  try {
    while (workers_.size() < std::min<std::size_t>(wanted, threads_ - 1)) {
      workers_.emplace_back([this] {
        Lock lock(mutex_);
        work_until([this] { return stopping_; }, 0, lock);
      });
    }
  } catch (const std::system_error&) {
    return;  // The system has no more threads to give; those that exist do the work.
  }
}

void ThreadPool::run_next(Loop& loop, Lock& lock) {
  const std::size_t index = loop.next++;
  if (loop.next == loop.count) std::erase(open_loops_, &loop);
  ++loop.running;
  lock.unlock();
  const int outer = std::exchange(nesting, loop.depth + 1);
  std::exception_ptr failure;
  try {
    (*loop.task)(index);
  } catch (...) {
    failure = std::current_exception();
  }
  nesting = outer;
  lock.lock();
  if (failure && !loop.failure) {
    loop.failure = std::move(failure);
    loop.next = loop.count;
    std::erase(open_loops_, &loop);
  }
  if (--loop.running == 0 && loop.next == loop.count) changed_.notify_all();
}

void ThreadPool::work_until(const std::function<bool()>& done, int least_depth, Lock& lock) {
  while (!done()) {
    const auto loop = std::ranges::find_if(
        open_loops_, [&](const Loop* open) { return open->depth >= least_depth; });
    if (loop == open_loops_.end()) {
      changed_.wait(lock);
    } else {
      run_next(**loop, lock);
    }
  }
}

void ThreadPool::for_each(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count <= 1 || threads_ <= 1) {
    for (std::size_t index = 0; index < count; ++index) task(index);
    return;
  }
  Loop loop{.task = &task, .count = count, .depth = nesting, .is_urgent = urgent};
  Lock lock(mutex_);
  start_workers(nesting == 0 ? count - 1 : threads_);
  open_loops_.insert(
      urgent ? std::ranges::find(open_loops_, false, &Loop::is_urgent) : open_loops_.end(), &loop);
  changed_.notify_all();
  while (loop.next < loop.count) run_next(loop, lock);
  // Only deeper loops: an outer task could wait for something that this thread holds.
  work_until([&] { return loop.running == 0; }, loop.depth + 1, lock);
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void ThreadPool::for_ranges(std::size_t total, std::size_t grain,
                            const std::function<void(std::size_t, std::size_t)>& task) {
  for_each((total + grain - 1) / grain,
           [&](std::size_t range) { task(range * grain, std::min(grain, total - range * grain)); });
}

void ThreadPool::help_until(const std::function<bool()>& ready) {
  Lock lock(mutex_);
  work_until(ready, nesting, lock);
}

void ThreadPool::wake() {
  const Lock lock(mutex_);
  changed_.notify_all();
}

}  // namespace cudakit
