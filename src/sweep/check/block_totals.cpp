#include "sweep/check/block_totals.hpp"

#include <cmath>

#include "core/element.hpp"

namespace cudakit::sweep {

// Rounding cancels in a sum, and so do a race's stale values: only a tight bound tells them apart.
// Short floats round with a bias.
BlockTotals::BlockTotals(Bytes values, DType dtype)
    : least_(HUGE_VAL), greatest_(-HUGE_VAL), precision_(size_of(dtype) > 2 ? 0.01 : 1) {
  with_type(dtype, [&]<class T>(T each) {
    for (std::size_t at = 0; at + sizeof(T) <= values.size(); at += sizeof(T)) {
      memcpy(&each, &values[at], sizeof(T));
      const auto value = cast<double>(each);
      sum_ += value;
      magnitude_ += std::fabs(value);
      least_ = std::fmin(least_, value);
      greatest_ = std::fmax(greatest_, value);
    }
  });
}

bool BlockTotals::agree_with(const BlockTotals& other, double share, bool may_pick) const {
  return std::fabs(sum_ - other.sum_) <= share * precision_ * magnitude_ ||
         (may_pick && (least_ == other.least_ || greatest_ == other.greatest_));
}

}  // namespace cudakit::sweep
