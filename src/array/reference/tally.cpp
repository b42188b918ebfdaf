#include "array/reference/tally.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "array/reference/values.hpp"
#include "array/text/number_text.hpp"
#include "base/text/phrase.hpp"

namespace cudakit {

using namespace reference;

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

void ReferenceTally::add(const ReduceJob& job, std::uint64_t first, ThreadPool& pool) {
  if (job.n <= grain) return add(job, first);
  std::mutex mutex;
  pool.for_ranges(job.n, grain, [&](std::size_t start, std::size_t count) {
    ReferenceTally part;
    part.add(job.part(start, count), first + start);
    const std::scoped_lock lock(mutex);
    merge(part);
  });
}

void ReferenceTally::add(const ReduceJob& job, std::uint64_t first, bool skip_nan,
                         std::span<const std::size_t> gaps) {
  const bool compares = job.keeps.has<Extremes>() || job.keeps.has<Places>();
  const bool squares = job.keeps.has<ExactSquares>();
  with_type(job.dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < job.n; ++i) {
      const auto value = value_of(job.operand.at<T>(i));
      const bool is_missing = std::isnan(value) || std::ranges::binary_search(gaps, i);
      nans_ += is_missing ? 1 : 0;
      if (skip_nan && is_missing) continue;
      ++count_;
      if (squares && std::isfinite(value)) spread_.add(static_cast<long double>(value));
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
    infs_ += std::isinf(value) ? 1U : 0U;
    used_a_nan_ = used_a_nan_ || std::isnan(value);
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
  nans_ += other.nans_;
  infs_ += other.infs_;
  used_a_nan_ = used_a_nan_ || other.used_a_nan_;
  spread_.merge(other.spread_);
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
  if (carry < 0) return fmt::format("-{}", as_hex_float(-sign));
  std::ranges::reverse(digits);
  return fmt::format("0x{}p{}", digits, lowest_power);
}

double ReferenceTally::from_squares(Reduction reduction, std::uint64_t ddof) const {
  if (used_a_nan_) return std::nan("");
  if (reduction == Reduction::norm)
    return infs_ > 0 ? HUGE_VAL : static_cast<double>(std::sqrt(spread_.squares()));
  if (infs_ > 0 || count_ <= ddof) return std::nan("");
  const long double variance =
      spread_.squared_deviations(count_) / static_cast<long double>(count_ - ddof);
  return static_cast<double>(reduction == Reduction::variance ? variance : std::sqrt(variance));
}

Answer ReferenceTally::answer(Reduction reduction, DType dtype, std::uint64_t ddof) const {
  using enum Reduction;
  if (reduction == count) return Answer::whole(count_);
  if (reduction == nans || reduction == infs)
    return Answer::whole(reduction == nans ? nans_ : infs_);
  if (operation_of(reduction).needs.has<ExactSquares>())
    return {.real = from_squares(reduction, ddof)};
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
  return HUGE_VAL;  // A partial sum may overflow.
}

bool is_right(Reduction reduction, const Answer& found, const Answer& expected) {
  if (expected.is_integer) return found.is_integer && found.integer == expected.integer;
  const bool is_rounded_twice =
      reduction != Reduction::sum && !operation_of(reduction).is_an_element;
  return same_value(found.real, expected.real) ||
         (is_rounded_twice && std::nextafter(expected.real, found.real) == found.real);
}

ReferenceTally::Verdict ReferenceTally::judge(Reduction reduction, const Answer& found, DType dtype,
                                              std::optional<double> bound,
                                              std::uint64_t ddof) const {
  const Answer expected = answer(reduction, dtype, ddof);
  if (is_right(reduction, found, expected)) return {};
  const double error = std::fabs(found.real - expected.real);
  if (bound && (error <= *bound || std::isinf(*bound))) return {error};
  const DType shown = operation_of(reduction).is_an_element ? dtype : DType::f64;
  return {error, fmt::format("the {} is {}, and should be {}", name_of(reduction),
                             format_answer(found, shown), format_answer(expected, shown))};
}

}  // namespace cudakit
