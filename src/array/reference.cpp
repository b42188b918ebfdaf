#include "array/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <vector>

#include "array/array.hpp"

namespace cudakit {
namespace {

constexpr std::size_t grain = 1 << 18;
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
T value_at(const Operand& operand, std::size_t i) {
  return operand.data != nullptr ? static_cast<const T*>(operand.data)[i]
                                 : operand.generator.at<T>(i);
}

template <class T>
T expected_at(const ElementwiseJob& job, std::size_t i) {
  const T a = value_at<T>(job.operands[0], i);
  if (job.op == ElementOp::add) return a + value_at<T>(job.operands[1], i);
  return job.op == ElementOp::scale ? a * static_cast<T>(job.scalar)
                                    : a + static_cast<T>(job.scalar);
}

/// Sums the mantissas of each exponent apart, as integers, and leaves rounding to the C library.
class Tally {
 public:
  void add(double value) {
    add_extreme(value);
    magnitudes_ += std::fabs(value);
    if (!std::isfinite(value)) {
      non_finite_ += value;
      return;
    }
    int exponent = 0;
    const auto mantissa = static_cast<std::int64_t>(std::frexp(value, &exponent) * 0x1p53);
    by_exponent_[static_cast<std::size_t>(exponent - 53 - lowest_power)] += mantissa;
  }

  void merge(const Tally& other) {
    add_extreme(other.min_);
    add_extreme(other.max_);
    magnitudes_ += other.magnitudes_;
    non_finite_ += other.non_finite_;
    for (std::size_t k = 0; k < powers; ++k) by_exponent_[k] += other.by_exponent_[k];
  }

  [[nodiscard]] ReferenceTotals totals(std::uint64_t n) const {
    if (!std::isfinite(non_finite_)) return {non_finite_, non_finite_, min_, max_, magnitudes_};
    const std::string sum = as_hex_float(1);
    const long double mean = std::strtold(sum.c_str(), nullptr) / static_cast<long double>(n);
    return {std::strtod(sum.c_str(), nullptr), static_cast<double>(mean), min_, max_, magnitudes_};
  }

 private:
  static constexpr int lowest_power = -1128;
  static constexpr std::size_t powers = 2240;  // Past the largest double times 2^64.

  void add_extreme(double value) {
    const auto below = [](double a, double b) { return a < b || (a == b && std::signbit(a)); };
    if (std::isnan(value) || below(value, min_)) min_ = value;
    if (std::isnan(value) || below(max_, value)) max_ = value;
  }

  /// The sum written out in full. `sign` is a guess; a borrow out of the top shows it wrong.
  [[nodiscard]] std::string as_hex_float(int sign) const {
    std::string digits;
    __int128_t carry = 0;
    for (std::size_t k = 0; k < powers; k += 4) {
      for (std::size_t bit = 0; bit < 4; ++bit) carry += by_exponent_[k + bit] * sign * (1 << bit);
      digits += "0123456789abcdef"[static_cast<std::size_t>(carry & 15)];
      carry >>= 4;
    }
    if (carry < 0) return "-" + as_hex_float(-sign);
    std::ranges::reverse(digits);
    return fmt::format("0x{}p{}", digits, lowest_power);
  }

  std::vector<__int128_t> by_exponent_ = std::vector<__int128_t>(powers);
  double non_finite_ = 0;
  double magnitudes_ = 0;
  double min_ = infinity;
  double max_ = -infinity;
};

}  // namespace

bool same_value(double a, double b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

std::string find_mismatch(const ElementwiseJob& job, ThreadPool& pool) {
  return with_type(job.dtype, [&]<class T>(T) -> std::string {
    const T* out = static_cast<const T*>(job.out);
    std::mutex mutex;
    std::size_t wrong = job.n;
    pool.for_ranges(job.n, grain, [&](std::size_t first, std::size_t count) {
      for (std::size_t i = first; i < first + count; ++i) {
        if (same_value(out[i], expected_at<T>(job, i))) continue;
        const std::scoped_lock lock(mutex);
        wrong = std::min(wrong, i);
        return;
      }
    });
    if (wrong == job.n) return "";
    return fmt::format("element {} is {}, and should be {}", wrong, format_number(out[wrong]),
                       format_number(expected_at<T>(job, wrong)));
  });
}

ReferenceTotals reference_totals(const ReduceJob& job, ThreadPool& pool) {
  Tally whole;
  std::mutex mutex;
  pool.for_ranges(job.n, grain, [&](std::size_t first, std::size_t count) {
    Tally part;
    with_type(job.dtype, [&]<class T>(T) {
      for (std::size_t i = first; i < first + count; ++i) part.add(value_at<T>(job.operand, i));
    });
    const std::scoped_lock lock(mutex);
    whole.merge(part);
  });
  return whole.totals(job.n);
}

}  // namespace cudakit
