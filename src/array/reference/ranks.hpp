#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/threads/thread_pool.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

/// Checks a selection without making one: it counts the values below each that was found.
class ReferenceRanks {
 public:
  /// `found` has the radix_key() that is claimed for each rank.
  ReferenceRanks(DType dtype, const std::map<std::uint64_t, std::uint64_t>& found);

  /// Threads may call this at once.
  void take(const ReduceJob& values, ThreadPool& pool);
  /// Once it has had all of the values. Empty if `found` is that quantile.
  [[nodiscard]] std::string find_mismatch(const Statistic& quantile, double found) const;

 private:
  struct Claim {
    std::uint64_t rank;
    long double value;
    std::uint64_t below = 0;
    std::uint64_t equal = 0;
  };

  void count(const ReduceJob& values);

  std::mutex mutex_;
  std::vector<Claim> claims_;
  std::uint64_t n_ = 0;
  bool has_nan_ = false;
};

}  // namespace cudakit
