#pragma once

#include <optional>
#include <string>
#include <vector>

#include "array/reference/spread.hpp"
#include "base/threads/thread_pool.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

/// Sums the mantissas of each exponent apart, as integers, and leaves rounding to the C library.
class ReferenceTally {
 public:
  ReferenceTally() = default;
  /// Of a whole job.
  ReferenceTally(const ReduceJob& job, ThreadPool& pool) { add(job, 0, pool); }

  /// The job's elements count from `first`. `gaps` are positions in it to pass over.
  void add(const ReduceJob& job, std::uint64_t first, bool skip_nan = false,
           std::span<const std::size_t> gaps = {});
  void add(const ReduceJob& job, std::uint64_t first, ThreadPool& pool);
  void merge(const ReferenceTally& other);

  /// Not of the median.
  [[nodiscard]] Answer answer(Reduction reduction, DType dtype, std::uint64_t ddof = 0) const;
  /// The worst that rounding can do to a classic sum of these floats, `launched` of them at a time.
  [[nodiscard]] double rounding_bound(DType dtype, std::uint64_t launched,
                                      const LaunchReport& launch) const;

  struct Verdict {
    double error = 0;
    std::string mismatch{};  ///< Empty if the answer is right, or within the bound.
  };
  [[nodiscard]] Verdict judge(Reduction reduction, const Answer& found, DType dtype,
                              std::optional<double> bound, std::uint64_t ddof = 0) const;

 private:
  struct Candidate {
    long double value;
    std::uint64_t index;
  };

  /// The lowest of the values that it is shown. Negated, they give the highest.
  struct Lowest {
    std::optional<Candidate> first;
    bool saw_minus_zero = false;

    void add(Candidate next);
    void merge(const Lowest& other);
    [[nodiscard]] long double value() const;
  };

  void add_real(double value);
  [[nodiscard]] double from_squares(Reduction reduction, std::uint64_t ddof) const;
  [[nodiscard]] std::string as_hex_float(int sign) const;

  static constexpr int lowest_power = -1128;
  static constexpr std::size_t powers = 2240;  // Past the largest double times 2^64.
  std::vector<__int128_t> by_exponent_ = std::vector<__int128_t>(powers);
  __int128_t whole_ = 0;
  double non_finite_ = 0;
  double magnitudes_ = 0;
  std::uint64_t count_ = 0;
  std::uint64_t nans_ = 0;  ///< Skipped or not, and the gaps.
  std::uint64_t infs_ = 0;
  bool used_a_nan_ = false;
  ReferenceSpread spread_;
  Lowest lowest_;
  Lowest negated_highest_;
};

/// Equal bits, or both NaN. What is not a sum may be a place out, since the reference rounds it
/// twice.
bool is_right(Reduction reduction, const Answer& found, const Answer& expected);

}  // namespace cudakit
