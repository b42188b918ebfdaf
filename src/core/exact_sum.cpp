#include "core/exact_sum.hpp"

#include <limits>

namespace cudakit {

void merge_limbs(std::int64_t* limbs, const std::int64_t* other, int count) {
  std::int64_t carry = 0;
  for (int k = 0; k + 1 < count; ++k, carry >>= 32) {
    carry += limbs[k] + other[k];
    limbs[k] = carry & 0xffffffff;
  }
  limbs[count - 1] += other[count - 1] + carry;
}

void ExactSum::merge(const ExactSum& other) {
  merge_limbs(limbs, other.limbs, sum_limbs);
  non_finite |= other.non_finite;
}

double ExactSum::rounded(std::uint64_t divisor) const {
  if (non_finite == saw_plus_infinity) return std::numeric_limits<double>::infinity();
  if (non_finite == saw_minus_infinity) return -std::numeric_limits<double>::infinity();
  if (non_finite != 0) return std::numeric_limits<double>::quiet_NaN();
  return value().rounded(divisor);
}

}  // namespace cudakit
