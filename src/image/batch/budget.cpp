#include "image/batch/budget.hpp"

#include <utility>

namespace cudakit::batch {

Budget::Share::Share(Budget& budget, std::uint64_t file_bytes) : budget_(budget) {
  if (file_bytes > 0) take(file_bytes, false);
}

void Budget::Share::start_work(std::uint64_t more_bytes) {
  take(more_bytes, true);
}

void Budget::Share::take(std::uint64_t bytes, bool for_work) {
  bool waiting = false;
  const auto granted = [&] {
    const std::scoped_lock lock(budget_.mutex_);
    const bool alone = for_work ? budget_.working_ == 0 : budget_.held_ == 0;
    const bool too_far_ahead = !for_work && budget_.aside_ > 0 && budget_.unstarted_ > 0 &&
                               budget_.aside_ + budget_.unstarted_ + bytes > budget_.limit_ / 2;
    if (too_far_ahead || (!alone && budget_.aside_ + budget_.held_ + bytes > budget_.limit_)) {
      if (!std::exchange(waiting, true)) ++budget_.waiting_;
      return false;
    }
    budget_.waiting_ -= waiting ? 1 : 0;
    budget_.held_ += bytes;
    budget_.unstarted_ += for_work ? 0 - bytes_ : bytes;
    budget_.working_ += for_work ? 1 : 0;
    return true;
  };
  if (!granted()) budget_.pool_.help_until(granted);
  bytes_ += bytes;
  working_ = for_work;
}

Budget::Share::~Share() {
  std::unique_lock lock(budget_.mutex_);
  budget_.held_ -= bytes_;
  budget_.unstarted_ -= working_ ? 0 : bytes_;
  budget_.working_ -= working_ ? 1 : 0;
  const bool others_wait = budget_.waiting_ > 0;
  lock.unlock();
  if (others_wait) budget_.pool_.wake();
}

}  // namespace cudakit::batch
