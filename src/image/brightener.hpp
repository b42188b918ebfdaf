#pragma once

#include <map>
#include <mutex>

#include "image/pixels.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

/// Empty unless the adjustment turns most sample values white or black, which is seldom meant.
std::string describe_excess(const Adjustment& adjustment);

/// Applies one adjustment to images of any depth, from any number of threads.
class Brightener {
 public:
  /// Fails on an adjustment that means nothing.
  Brightener(const Adjustment& adjustment, bool verify);

  [[nodiscard]] const Adjustment& adjustment() const { return adjustment_; }
  [[nodiscard]] bool verifies() const { return verify_; }
  const ToneTable& table(unsigned depth);

  /// Adds the times, the counts and the verdict to `report`.
  void apply(Backend& backend, const void* in, void* out, ImageShape shape, unsigned depth,
             Report& report);

 private:
  Adjustment adjustment_;
  bool verify_;
  std::mutex mutex_;
  std::map<unsigned, ToneTable> tables_;
};

}  // namespace cudakit
