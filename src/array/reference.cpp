#include "array/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <mutex>

#include "array/number_text.hpp"
#include "base/text/phrase.hpp"

namespace cudakit {
namespace {

constexpr std::size_t grain = 1 << 18;
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
T element_at(const Operand& operand, std::size_t i) {
  return operand.data != nullptr ? static_cast<const T*>(operand.data)[i]
                                 : operand.generator.at<T>(i);
}

template <class T>
T value_of(T element) {
  return element;
}

double value_of(Half half) {
  const int exponent = half.bits >> 10 & 31;
  const int fraction = half.bits & 1023;
  double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? infinity : std::nan("");
  return half.bits >> 15 != 0 ? -magnitude : magnitude;
}

double round_to_half(double value) {
  if (value == 0 || !std::isfinite(value)) return value;
  const int last_place = std::max(std::ilogb(value), -14) - 10;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  return std::fabs(rounded) > 65504 ? std::copysign(infinity, value) : rounded;
}

template <class T>
bool same_value(T a, T b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

template <class T>
struct IntegerResult {
  T wrapped = 0;
  bool overflowed = false;
  bool upwards = false;
};

template <class T>
IntegerResult<T> integer_result(ElementOp op, T a, T b) {
  T wrapped = 0;
  const auto result = [&](bool overflowed, bool upwards) {
    return IntegerResult<T>{wrapped, overflowed, upwards};
  };
  switch (op) {
    case ElementOp::add:
    case ElementOp::add_scalar: return result(__builtin_add_overflow(a, b, &wrapped), a > 0);
    case ElementOp::scale:
      return result(__builtin_mul_overflow(a, b, &wrapped), (a > 0) == (b > 0));
  }
  std::abort();
}

template <class T>
T float_result(ElementOp op, T a, T b) {
  switch (op) {
    case ElementOp::add:
    case ElementOp::add_scalar: return a + b;
    case ElementOp::scale: return a * b;
  }
  std::abort();
}

/// Nothing for an overflow that should have been an error.
template <ElementOp Op, class T>
std::optional<T> expected_integer(const ElementwiseJob& job, T a, T b) {
  const IntegerResult<T> result = integer_result(Op, a, b);
  if (!result.overflowed || job.overflow == Overflow::wrap) return result.wrapped;
  if (job.overflow == Overflow::error) return std::nullopt;
  return result.upwards ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}

template <ElementOp Op, class T>
auto expected_at(const ElementwiseJob& job, std::size_t i) {
  const auto a = value_of(element_at<T>(job.operands[0], i));
  const auto b =
      value_of(reads_two_arrays<Op> ? element_at<T>(job.operands[1], i) : job.scalar.as<T>());
  if constexpr (std::is_integral_v<T>) {
    return expected_integer<Op>(job, a, b);
  } else {
    const auto result = float_result(Op, a, b);
    if constexpr (std::is_same_v<T, Half>) {
      return std::optional(round_to_half(result));
    } else {
      return std::optional(result);
    }
  }
}

/// `Op` is a constant so that the loop does not choose it again for every element.
template <ElementOp Op, class T>
std::string first_mismatch(const ElementwiseJob& job, ThreadPool& pool, std::uint64_t first) {
  const T* out = static_cast<const T*>(job.out);
  std::mutex mutex;
  std::size_t wrong = job.n;
  pool.for_ranges(job.n, grain, [&](std::size_t start, std::size_t count) {
    for (std::size_t i = start; i < start + count; ++i) {
      const auto expected = expected_at<Op, T>(job, i);
      if (expected && same_value(value_of(out[i]), *expected)) continue;
      const std::scoped_lock lock(mutex);
      wrong = std::min(wrong, i);
      return;
    }
  });
  if (wrong == job.n) return "";
  const auto expected = expected_at<Op, T>(job, wrong);
  return fmt::format("element {} is {}, and should be {}", first + wrong,
                     format_element(out + wrong, job.dtype),
                     expected ? fmt::format("{}", +*expected) : "an overflow");
}

}  // namespace

std::string find_mismatch(const ElementwiseJob& job, ThreadPool& pool, std::uint64_t first) {
  return with_op(job.op, [&]<class Op>(Op) {
    return with_type(job.dtype,
                     [&]<class T>(T) { return first_mismatch<Op::value, T>(job, pool, first); });
  });
}

void ReferenceTally::Lowest::add(Candidate next) {
  saw_minus_zero = saw_minus_zero || (next.value == 0 && std::signbit(next.value));
  if (!first || next.value < first->value) {
    first = next;
  } else if (!(next.value > first->value)) {
    const bool tie = std::isnan(next.value) == std::isnan(first->value);
    if (tie ? next.index < first->index : std::isnan(next.value)) first = next;
  }
}

void ReferenceTally::Lowest::merge(const Lowest& other) {
  if (other.first) add(*other.first);
  saw_minus_zero = saw_minus_zero || other.saw_minus_zero;
}

long double ReferenceTally::Lowest::value() const {
  const long double lowest = first.value_or(Candidate{}).value;
  return lowest == 0 && saw_minus_zero ? -0.0L : lowest;
}

ReferenceTally::ReferenceTally(const ReduceJob& job, ThreadPool& pool) {
  std::mutex mutex;
  pool.for_ranges(job.n, grain, [&](std::size_t first, std::size_t count) {
    ReferenceTally part;
    part.add(job.part(first, count), first);
    const std::scoped_lock lock(mutex);
    merge(part);
  });
}

void ReferenceTally::add(const ReduceJob& job, std::uint64_t first, bool skip_nan,
                         std::span<const std::size_t> gaps) {
  const bool compares = job.keeps != keeping<ExactSum>;
  with_type(job.dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < job.n; ++i) {
      const auto value = value_of(element_at<T>(job.operand, i));
      if (skip_nan && (std::isnan(value) || std::ranges::binary_search(gaps, i))) continue;
      ++count_;
      if constexpr (std::is_integral_v<T>) {
        whole_ += value;
      } else {
        add_real(value);
      }
      if (!compares) continue;
      lowest_.add({static_cast<long double>(value), first + i});
      negated_highest_.add({-static_cast<long double>(value), first + i});
    }
  });
}

void ReferenceTally::add_real(double value) {
  magnitudes_ += std::fabs(value);
  if (!std::isfinite(value)) {
    non_finite_ += value;
    return;
  }
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::frexp(value, &exponent) * 0x1p53);
  by_exponent_[static_cast<std::size_t>(exponent - 53 - lowest_power)] += mantissa;
}

void ReferenceTally::merge(const ReferenceTally& other) {
  for (std::size_t k = 0; k < powers; ++k) by_exponent_[k] += other.by_exponent_[k];
  whole_ += other.whole_;
  non_finite_ += other.non_finite_;
  magnitudes_ += other.magnitudes_;
  count_ += other.count_;
  lowest_.merge(other.lowest_);
  negated_highest_.merge(other.negated_highest_);
}

/// The sum written out in full. `sign` is a guess; a borrow out of the top shows it wrong.
std::string ReferenceTally::as_hex_float(int sign) const {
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

Answer ReferenceTally::answer(Reduction reduction, DType dtype) const {
  using enum Reduction;
  const Lowest& end = reduction == min || reduction == argmin ? lowest_ : negated_highest_;
  if (reduction == argmin || reduction == argmax) {
    return Answer::whole(end.first.value_or(Candidate{}).index);
  }
  if (reduction == min || reduction == max) {
    const long double value = reduction == min ? end.value() : -end.value();
    return is_float(dtype) ? Answer{.real = static_cast<double>(value)}
                           : Answer::whole(static_cast<__int128_t>(value));
  }
  if (!std::isfinite(non_finite_)) return {.real = non_finite_};
  const std::string exact = as_hex_float(1);
  if (reduction == sum) {
    return is_float(dtype) ? Answer{.real = std::strtod(exact.c_str(), nullptr)}
                           : Answer::whole(whole_);
  }
  const long double total = std::strtold(exact.c_str(), nullptr) + static_cast<long double>(whole_);
  return {.real = static_cast<double>(total / static_cast<long double>(count_))};
}

// No value passes through more additions than a thread's loop and a block's tree make, so the error
// is at most (1 + u)^additions - 1 of the sum of magnitudes.
double ReferenceTally::rounding_bound(DType dtype, std::uint64_t launched,
                                      const LaunchReport& launch) const {
  constexpr double deepest_tree = 12;  // Ten levels, the last rounding, and one to spare.
  const auto loop = static_cast<double>(divide_up(launched, launch.grid[0] * launch.block[0]));
  const bool wide = dtype == DType::f64;
  const double bound = std::expm1((loop + deepest_tree) * (wide ? 0x1p-53 : 0x1p-24)) * magnitudes_;
  const double largest =
      wide ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  if (magnitudes_ + bound < largest) return bound;
  return infinity;  // A partial sum may overflow.
}

bool is_right(Reduction reduction, const Answer& found, const Answer& expected) {
  if (expected.is_integer) return found.is_integer && found.integer == expected.integer;
  return same_value(found.real, expected.real) ||
         (reduction == Reduction::mean && std::nextafter(expected.real, found.real) == found.real);
}

ReferenceTally::Verdict ReferenceTally::judge(Reduction reduction, const Answer& found, DType dtype,
                                              std::optional<double> bound) const {
  const Answer expected = answer(reduction, dtype);
  if (is_right(reduction, found, expected)) return {};
  const double error = std::fabs(found.real - expected.real);
  if (bound && (error <= *bound || std::isinf(*bound))) return {error};
  const DType shown = operation_of(reduction).is_an_element ? dtype : DType::f64;
  return {error, fmt::format("the {} is {}, and should be {}", name_of(reduction),
                             format_answer(found, shown), format_answer(expected, shown))};
}

}  // namespace cudakit
