#pragma once

#include "sweep/sweep.hpp"

namespace cudakit::sweep {

enum class Verdict { same, faster, slower, broken, mended, added, removed };

const char* name_of(Verdict verdict);

/// One configuration in two sweeps, or in only one of them.
struct Change {
  std::optional<Row> before{};
  std::optional<Row> after{};
  Verdict verdict = Verdict::same;
  std::optional<double> change{};  ///< Of the median, as a share of the old one.
  double noise = 0;                ///< Of both together.

  [[nodiscard]] const Row& row() const { return after ? *after : before.value(); }
  [[nodiscard]] bool is_regression() const {
    return verdict == Verdict::slower || verdict == Verdict::broken;
  }
};

struct Comparison {
  std::vector<Change> changes{};
  std::vector<std::string> warnings{};
};

constexpr double default_threshold = 0.02;

/// A change is real if it is over `threshold`, and the two would not tie in one sweep. Fails if no
/// configuration is in both.
Comparison compare(const SweepReport& before, const SweepReport& after,
                   double threshold = default_threshold);

}  // namespace cudakit::sweep
