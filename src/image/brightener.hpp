#pragma once

#include <map>
#include <mutex>

#include "core/backend.hpp"
#include "image/pixels.hpp"

namespace cudakit {

/// Applies one adjustment to images of any depth, from any number of threads.
class Brightener {
 public:
  /// Fails on an adjustment that means nothing.
  Brightener(const Adjustment& adjustment, bool verify);

  [[nodiscard]] const Adjustment& adjustment() const { return adjustment_; }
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
