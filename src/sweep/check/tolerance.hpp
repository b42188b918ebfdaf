// When two results of a user's kernel count as the same numbers.
#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "base/buffer.hpp"
#include "cudakit/elements.hpp"

namespace cudakit::sweep {

struct Tolerance {
  double share = 0;  ///< Of the larger of the two. With none, the bits must be the same.
  /// What is usual in the buffer. A value that cancels to nearly nothing has the rounding of these.
  double magnitude = 0;
};

/// The user's, or else one wide enough for sums of millions of values in any order. 0 for integers.
double share_for(DType dtype, std::optional<double> given);

double epsilon_of(DType dtype);

/// Atomics add in any order, so their rounding differs from run to run and from block to block. No
/// allowance for that passes this share.
constexpr double most_rounding = 0.05;

/// The most that rounding can move each of `values` sums, to which `blocks` blocks add once each.
double rounding_bound(DType dtype, std::uint64_t blocks, std::uint64_t values);

/// `noise` is the share by which two runs of one launch were seen to differ.
double widened(double share, double noise, double bound);

struct Mismatch {
  std::optional<std::uint64_t> first{};  ///< Of the elements that are too far apart.
  std::uint64_t count = 0;
  double worst = 0;  ///< The largest deviation of any, as a share.

  /// Compares more elements, of which the first has that index.
  void add(Bytes a, Bytes b, DType dtype, Tolerance tolerance, std::uint64_t index = 0);
};

/// How large the values of a buffer usually are.
class Magnitudes {
 public:
  void add(double value);
  void add(Bytes values, DType dtype);
  /// The power of two above their lower quartile. A mean would follow a mask of -1e9, or one 1e30
  /// for "no distance", and every other value would then agree with anything.
  [[nodiscard]] double usual() const;

 private:
  std::array<std::uint64_t, 2048> counts_{};
  std::uint64_t total_ = 0;
};

/// For memory of no known type, from a sample of its `bytes`: floats if they look it, or else u8.
DType guess_type(Bytes sample, std::uint64_t bytes, bool prefers_double = false);

}  // namespace cudakit::sweep
