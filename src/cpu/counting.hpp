#pragma once

#include "base/buffer.hpp"
#include "core/histogram.hpp"

namespace cudakit::cpu {

/// Makes the histogram of fewer than 2^32 pixels, on one thread.
class Counter {
 public:
  /// `pixels` is how many will be added in all.
  Counter(unsigned depth, unsigned channels, std::size_t pixels);

  void add(const void* in, std::size_t pixels);
  Histogram finish();

 private:
  unsigned channels_;
  Histogram histogram_;
  Buffer pairs_;  ///< Empty unless there are enough pixels to repay it.
};

}  // namespace cudakit::cpu
