#include "sweep/check/block_totals.hpp"

#include <cmath>

#include "core/element.hpp"

namespace cudakit::sweep {

// Rounding cancels in a sum, and so do a race's stale values: only a tight bound tells them apart.
// Short floats round with a bias.
BlockTotals::BlockTotals(Bytes values, DType dtype)
    : count_(values.size() / size_of(dtype)),
      least_(HUGE_VAL),
      greatest_(-HUGE_VAL),
      precision_(size_of(dtype) > 2 ? 0.01 : 1) {
  with_type(dtype, [&]<class T>(T each) {
    for (std::size_t at = 0; at + sizeof(T) <= values.size(); at += sizeof(T)) {
      memcpy(&each, &values[at], sizeof(T));
      const auto value = cast<double>(each);
      if (at == 0) first_ = value;
      if (at > 0) largest_other_ = std::fmax(largest_other_, std::fabs(value));
      sum_ += value;
      magnitude_ += std::fabs(value);
      least_ = std::fmin(least_, value);
      greatest_ = std::fmax(greatest_, value);
    }
  });
}

// The total less the other values is the one that it replaced, which should be of their size. The
// last block may be nearly empty, so a grid of two gives no such size.
bool BlockTotals::may_start_with_the_total() const {
  return count_ <= 2 || std::fabs(first_ - (sum_ - first_)) <= 2 * largest_other_;
}

// Only a first value that stands far above the others is unlikely to fit by chance.
bool BlockTotals::starts_with_the_total() const {
  return count_ > 2 && may_start_with_the_total() && std::fabs(first_) > 4 * largest_other_;
}

bool BlockTotals::agree_with(const BlockTotals& other, double share, bool may_pick) const {
  const auto are_near = [&](double a, double b) {
    return std::fabs(a - b) <= share * precision_ * magnitude_;
  };
  const bool have_totals = (starts_with_the_total() && other.may_start_with_the_total()) ||
                           (may_start_with_the_total() && other.starts_with_the_total());
  return are_near(sum_, other.sum_) || (have_totals && are_near(first_, other.first_)) ||
         (may_pick && (least_ == other.least_ || greatest_ == other.greatest_));
}

}  // namespace cudakit::sweep
