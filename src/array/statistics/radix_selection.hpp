// Quantiles of any number of values, in fixed memory. Each pass counts one digit of the values'
// keys, from the top; the counts show that digit of each key that is sought, and so which values
// the next pass need look at.
#pragma once

#include <map>
#include <vector>

#include "ops/jobs.hpp"

namespace cudakit {

class RadixSelection {
 public:
  struct Limits {
    unsigned digit_bits;
    std::size_t counters;  ///< Of a lane. With many prefixes, the digits get shorter.
    /// Once so few are left, a pass on the CPU collects them, and is the last. 0 for a GPU.
    std::uint64_t collected;

    /// For one of `series` selections that run together. `length` is 0 where it is not known.
    static Limits choose(bool on_gpu, std::uint64_t length, std::size_t series);
  };

  /// There are at most `length` values, unless that is 0.
  RadixSelection(DType dtype, std::span<const double> percents, Limits limits, std::uint64_t length,
                 unsigned lanes);

  [[nodiscard]] bool is_done() const { return is_done_; }
  /// This pass's job for some of the values. Each lane may have one under way.
  DigitJob job_for(const ReduceJob& values, std::size_t lane);
  /// Once the jobs for all of the values have run. False if they are not those of the last pass.
  [[nodiscard]] bool end_pass();

  /// NaN if a value is, or there is none.
  [[nodiscard]] double quantile(double percent) const;
  /// The key at each rank that was sought.
  [[nodiscard]] const std::map<std::uint64_t, std::uint64_t>& found() const { return found_; }

 private:
  /// The keys that start with one prefix.
  struct Group {
    std::uint64_t prefix;
    std::uint64_t first_rank;
    std::uint64_t members;
    std::vector<std::uint64_t> ranks;  ///< Those sought, from its first.
  };

  void start_pass(std::uint64_t members);
  void seek_ranks(std::uint64_t n, bool may_have_nan);
  bool narrow_by_counts();
  bool pick_from_keys();

  DType dtype_;
  std::span<const double> percents_;
  Limits limits_;
  std::vector<Group> groups_{{0, 0, 0, {}}};
  std::vector<std::uint64_t> prefixes_;
  unsigned shift_;
  unsigned bits_ = 0;
  bool is_first_ = true;
  bool collects_ = false;
  bool is_done_ = false;
  std::vector<std::vector<std::uint64_t>> of_lane_;  ///< Counts, or keys.
  std::uint64_t n_ = 0;
  std::map<std::uint64_t, std::uint64_t> found_;
};

}  // namespace cudakit
