#pragma once

#include "base/threads/stopwatch.hpp"

namespace cudakit {

/// Adds its lifetime to a total in milliseconds, and shows it in profilers as an NVTX range.
class Stage {
 public:
  Stage(const char* name, double& total_ms);
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

 private:
  double& total_ms_;
  Stopwatch watch_;
};

template <class Work>
auto timed(const char* name, double& total_ms, const Work& work) {
  const Stage stage(name, total_ms);
  return work();
}

}  // namespace cudakit
