#pragma once

#include <cstdint>
#include <vector>

namespace cudakit {

/// A sum and a sum of squares in long multiplication, in base 2^16. The C library rounds them.
class ReferenceSpread {
 public:
  /// A finite value of any element type.
  void add(long double value);
  void merge(const ReferenceSpread& other);

  [[nodiscard]] long double squares() const;
  /// From the mean of the `n` values.
  [[nodiscard]] long double squared_deviations(std::uint64_t n) const;

 private:
  using Digits = std::vector<__int128_t>;

  Digits sum_;  ///< Both are empty before the first value.
  Digits squares_;
};

}  // namespace cudakit
