// A reduction leaves a value for each block, so other blocks leave other values. What they come to
// must still be the same.
#pragma once

#include "base/buffer.hpp"
#include "cudakit/elements.hpp"

namespace cudakit::sweep {

/// Of a buffer whose last change is at `end` - 1.
constexpr bool has_a_value_a_block(std::uint64_t end, std::uint64_t blocks) {
  return end <= blocks && end > blocks / 2;
}

class BlockTotals {
 public:
  BlockTotals(Bytes values, DType dtype);

  /// A single-pass reduction ends by putting the total in place of the first block's value.
  [[nodiscard]] bool starts_with_the_total() const;

  /// In their sum, in such a total or, for a kernel that `may_pick`, in their least or greatest.
  /// `share` is the tolerance of a single value.
  [[nodiscard]] bool agree_with(const BlockTotals& other, double share, bool may_pick) const;

 private:
  [[nodiscard]] bool may_start_with_the_total() const;

  std::size_t count_;
  double first_ = 0;
  double largest_other_ = 0;  ///< In magnitude, of those after the first.
  double sum_ = 0;
  double magnitude_ = 0;
  double least_;
  double greatest_;
  double precision_;  ///< Of the sum, beside that of a value.
};

}  // namespace cudakit::sweep
