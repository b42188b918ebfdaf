#include "array/reference/ranks.hpp"

#include <algorithm>

#include "array/reference/values.hpp"
#include "base/text/phrase.hpp"

namespace cudakit {

ReferenceRanks::ReferenceRanks(DType dtype, const std::map<std::uint64_t, std::uint64_t>& found) {
  for (const auto& entry : found) {
    claims_.push_back({entry.first, with_type(dtype, [&]<class T>(T) {
                         return static_cast<long double>(
                             reference::value_of(from_radix_key<T>(entry.second)));
                       })});
  }
}

void ReferenceRanks::take(const ReduceJob& values, ThreadPool& pool) {
  pool.for_ranges(values.n, reference::grain,
                  [&](std::size_t first, std::size_t size) { count(values.part(first, size)); });
}

void ReferenceRanks::count(const ReduceJob& values) {
  std::vector<std::uint64_t> below(claims_.size());
  std::vector<std::uint64_t> equal(claims_.size());
  bool has_nan = false;
  with_type(values.dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < values.n; ++i) {
      const auto value = static_cast<long double>(reference::value_of(values.operand.at<T>(i)));
      has_nan = has_nan || std::isnan(value);
      for (std::size_t k = 0; k < claims_.size(); ++k) {
        below[k] += value < claims_[k].value ? 1U : 0U;
        equal[k] += value == claims_[k].value ? 1U : 0U;
      }
    }
  });
  const std::scoped_lock lock(mutex_);
  n_ += values.n;
  has_nan_ = has_nan_ || has_nan;
  for (std::size_t k = 0; k < claims_.size(); ++k) {
    claims_[k].below += below[k];
    claims_[k].equal += equal[k];
  }
}

std::string ReferenceRanks::find_mismatch(const Statistic& quantile, double found) const {
  const auto wrong = [&](const auto& expected) {
    return fmt::format("the {} is {}, and should be {}", name_of(quantile), found, expected);
  };
  if (has_nan_ || n_ == 0) return std::isnan(found) ? "" : wrong("nan");
  const double place = percent_of(quantile).value_or(0) / 100 * static_cast<double>(n_ - 1);
  std::vector<long double> ends;
  for (const double whole : {std::floor(place), std::ceil(place)}) {
    const auto rank = static_cast<std::uint64_t>(whole);
    const auto claim = std::ranges::find(claims_, rank, &Claim::rank);
    if (claim == claims_.end() || rank < claim->below || rank >= claim->below + claim->equal)
      return wrong(fmt::format("made from another value at rank {}", rank));
    ends.push_back(static_cast<double>(claim->value));
  }
  const long double share = place - std::floor(place);
  const auto expected =
      static_cast<double>(ends[0] == ends[1] ? ends[0] : ends[0] * (1 - share) + ends[1] * share);
  // NumPy's way there has three roundings.
  const long double slack =
      std::max(std::fabs(ends[0]), std::fabs(ends[1])) * 0x1p-51L + 0x1p-1074L;
  const bool is_near = std::isfinite(expected) && std::fabs(found - expected) <= slack;
  return is_near || reference::same_value(found, expected) ? "" : wrong(expected);
}

}  // namespace cudakit
