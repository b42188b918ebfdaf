#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace cudakit::lab {

/// How large the values of a buffer usually are.
class Magnitudes {
 public:
  void add(double value) {
    if (value == 0 || !std::isfinite(value)) return;
    ++counts_[std::bit_cast<std::uint64_t>(value) << 1 >> 53];
    ++total_;
  }

  /// The power of two above their lower quartile. A mean would follow a mask of -1e9, or one 1e30
  /// for "no distance", and every other value would then agree with anything.
  [[nodiscard]] double usual() const {
    std::uint64_t seen = 0;
    for (std::size_t exponent = 0; exponent < counts_.size() && total_ > 0; ++exponent) {
      seen += counts_[exponent];
      if (4 * seen >= total_)
        return std::ldexp(1.0, std::min(static_cast<int>(exponent) - 1022, 1023));
    }
    return 0;
  }

 private:
  std::array<std::uint64_t, 2048> counts_{};
  std::uint64_t total_ = 0;
};

}  // namespace cudakit::lab
