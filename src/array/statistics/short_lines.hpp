// The answers of lines too short, and too many, for a Survey to be quick.
#pragma once

#include "ops/jobs.hpp"

namespace cudakit {

struct ShortLines {
  DType dtype;
  std::uint64_t length;
  bool skip_nan;
  std::uint64_t ddof;

  /// One for each line, as a Survey would give it; but anything for a line whose totals are `lost`.
  void answer(Reduction reduction, const LineTotals& totals, std::span<Answer> answers) const;

  /// Of whole lines that follow one another. `answers` has a row for each percent.
  void find_quantiles(const void* values, std::span<const double> percents,
                      std::span<const std::span<Answer>> answers) const;
};

}  // namespace cudakit
