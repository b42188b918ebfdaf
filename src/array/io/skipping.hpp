// --skip-nan, as a step before the kernel: no rung needs to know of it.
#pragma once

#include "array/io/source.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

/// A job's values without its NaNs and gaps.
class KeptValues {
 public:
  /// If any are left out, the rest are copied to `spare`.
  KeptValues(const ReduceJob& all, std::span<const std::size_t> gaps, void* spare);

  [[nodiscard]] const ReduceJob& job() const { return kept_; }
  /// Where the value at `index` of job() stands among all of them.
  [[nodiscard]] std::uint64_t original_index(std::uint64_t index) const;
  /// Where the first that was left out stands. There must be one.
  [[nodiscard]] std::uint64_t first_left_out() const;

 private:
  ReduceJob all_;
  std::span<const std::size_t> gaps_;
  ReduceJob kept_;
};

}  // namespace cudakit
