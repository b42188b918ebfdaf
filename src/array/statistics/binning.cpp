#include "array/statistics/binning.hpp"

#include <algorithm>

namespace cudakit {
namespace {

template <class Visit>
void for_each_finite(const ReduceJob& values, const Visit& visit) {
  with_type(values.dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < values.n; ++i) {
      if (const T value = values.operand.at<T>(i); is_finite(value)) visit(cast<double>(value));
    }
  });
}

}  // namespace

void Binning::take(const ReduceJob& values) {
  if (result_.counts.empty()) {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    bool all_whole = true;
    for_each_finite(values, [&](double value) {
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
      all_whole = all_whole && value == std::trunc(value);
    });
    const std::scoped_lock lock(mutex_);
    result_.lowest = std::min(result_.lowest, lowest);
    result_.highest = std::max(result_.highest, highest);
    all_whole_ = all_whole_ && all_whole;
    return;
  }
  std::vector<std::uint64_t> counts(result_.counts.size());
  const auto bins = static_cast<double>(counts.size());
  const double half_span = result_.highest / 2 - result_.lowest / 2;  // The whole may overflow.
  for_each_finite(values, [&](double value) {
    const double place = half_span > 0 ? (value / 2 - result_.lowest / 2) / half_span * bins : 0;
    ++counts[static_cast<std::size_t>(std::clamp(place, 0.0, bins - 1))];
  });
  const std::scoped_lock lock(mutex_);
  std::ranges::transform(counts, result_.counts, result_.counts.begin(), std::plus());
}

void Binning::end_pass() {
  const bool is_empty = result_.lowest > result_.highest;
  is_done_ = is_empty || !result_.counts.empty();
  if (is_empty) result_ = {};
  if (is_done_) return;
  double bins = result_.lowest == result_.highest ? 1 : bins_;
  // Bins that held now two whole numbers and now three would show a comb that is not in the data.
  if (all_whole_ && std::max(-result_.lowest, result_.highest) < 0x1p50) {
    const double numbers = result_.highest - result_.lowest + 1;
    const double width = std::ceil(numbers / bins_);
    bins = std::ceil(numbers / width);
    result_.lowest -= 0.5;
    result_.highest = result_.lowest + bins * width;
  }
  result_.counts.resize(static_cast<std::size_t>(bins));
}

}  // namespace cudakit
