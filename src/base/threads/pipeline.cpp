#include "base/threads/pipeline.hpp"

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <vector>

#include "base/threads/thread_pool.hpp"

namespace cudakit {
namespace {

class Pipeline {
 public:
  Pipeline(unsigned lanes, const PipelineSteps& steps) : steps_(steps), released_(lanes) {}

  void run_lane(std::size_t lane) {
    for (std::uint64_t piece = 0; take(lane, piece);) {
      if (!attempt(piece, [&] { steps_.work(lane); })) return;
      if (steps_.deliver) deliver(lane, piece);
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  template <class Step>
  bool attempt(std::uint64_t piece, const Step& step) {
    try {
      step();
      return true;
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (piece < failed_piece_) {
        failed_piece_ = piece;
        failure_ = std::current_exception();
      }
      for (std::condition_variable& lane : released_) lane.notify_one();
      return false;
    }
  }

  bool take(std::size_t lane, std::uint64_t& piece) {
    const std::scoped_lock turn(taking_);
    if (const std::scoped_lock lock(mutex_); ended_ || failure_) return false;
    piece = taken_++;
    ended_ = true;
    attempt(piece, [&] { ended_ = !steps_.take(lane); });
    return !ended_;
  }

  /// Whoever is delivering goes on to the pieces that are ready, so that no thread's waking lies
  /// between one write and the next.
  void deliver(std::size_t lane, std::uint64_t piece) {
    std::unique_lock lock(mutex_);
    ready_[piece] = lane;
    if (piece != delivered_) {
      released_[lane].wait(lock, [&] { return delivered_ > piece || failed_piece_ <= piece; });
      return;
    }
    while (ready_.contains(delivered_)) {
      const auto next = ready_.extract(delivered_);
      lock.unlock();
      if (!attempt(next.key(), [&] { steps_.deliver(next.mapped()); })) return;
      lock.lock();
      ++delivered_;
      released_[next.mapped()].notify_one();
    }
  }

  const PipelineSteps& steps_;

  std::mutex taking_;
  std::uint64_t taken_ = 0;
  bool ended_ = false;

  std::mutex mutex_;
  std::vector<std::condition_variable> released_;
  std::map<std::uint64_t, std::size_t> ready_;
  std::uint64_t delivered_ = 0;
  std::uint64_t failed_piece_ = UINT64_MAX;
  std::exception_ptr failure_;
};

}  // namespace

void run_pipeline(unsigned lanes, const PipelineSteps& steps) {
  Pipeline pipeline(lanes, steps);
  ThreadPool(lanes).for_each(lanes, [&](std::size_t lane) { pipeline.run_lane(lane); });
  pipeline.rethrow_failure();
}

}  // namespace cudakit
