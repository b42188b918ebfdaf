#pragma once

#include "core/element.hpp"

namespace cudakit {

/// How many values were NaN or infinite, and where the first was.
struct NonFinites {
  std::uint64_t nans = 0;
  std::uint64_t infs = 0;
  std::uint64_t earliness = 0;  ///< The index's complement, which only grows from 0.

  [[nodiscard]] CUDAKIT_HOST_DEVICE bool any() const { return earliness != 0; }
  [[nodiscard]] std::uint64_t first() const { return ~earliness; }

  template <class T>
  CUDAKIT_HOST_DEVICE void add(T value, std::uint64_t index) {
    if (!is_finite(value)) merge({is_nan(value) ? 1U : 0U, is_nan(value) ? 0U : 1U, ~index});
  }

  CUDAKIT_HOST_DEVICE void merge(const NonFinites& other) {
    nans += other.nans;
    infs += other.infs;
    if (other.earliness > earliness) earliness = other.earliness;
  }
};

}  // namespace cudakit
