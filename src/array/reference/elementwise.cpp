#include "array/reference/elementwise.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <optional>

#include "array/reference/values.hpp"
#include "array/text/number_text.hpp"
#include "base/text/phrase.hpp"

namespace cudakit {
namespace {

using namespace reference;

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
  const auto a = value_of(job.operands[0].at<T>(i));
  const auto b = value_of(reads_two_arrays<Op> ? job.operands[1].at<T>(i) : job.scalar.as<T>());
  if constexpr (std::is_integral_v<T>) {
    return expected_integer<Op>(job, a, b);
  } else {
    const auto result = float_result(Op, a, b);
    if constexpr (ShortFloat<T>) {
      return std::optional(round_to<T>(result));
    } else {
      return std::optional(result);
    }
  }
}

/// `whole` is the result before it is made to fit.
template <class T>
std::optional<T> fitted(long double whole, __int128_t low_bits, Overflow overflow) {
  using Limits = std::numeric_limits<T>;
  if ((whole >= Limits::min() && whole <= Limits::max()) || overflow == Overflow::wrap)
    return static_cast<T>(low_bits);
  if (overflow == Overflow::error) return std::nullopt;
  if (std::isnan(whole)) return 0;
  return whole > 0 ? Limits::max() : Limits::min();
}

template <class Total>
Total total_at(const WeightedJob& job, std::size_t i, Total scale = 1) {
  Total total = 0;
  for (const Term& term : job.terms) {
    const Total product =
        term.weight.as<Total>() * scale * with_type(term.dtype, [&]<class T>(T) {
          return static_cast<Total>(value_of(static_cast<const T*>(term.data)[i]));
        });
    total = &term == job.terms.data() ? product : total + product;
  }
  return total + job.finish.offset.as<Total>();
}

double quotient_at(const WeightedJob& job, std::size_t i) {
  const Finish& finish = job.finish;
  const double plain = total_at<double>(job, i) / finish.divisor.real;
  if (std::isfinite(plain) || finish.shrink == 0) return plain;
  const double half =
      total_at<double>(job, i, finish.shrink) / (finish.divisor.real * finish.shrink * 2);
  constexpr double largest = std::numeric_limits<double>::max();
  return std::fabs(half) < 0x1.0000000001p1023 ? std::clamp(2 * half, -largest, largest) : 2 * half;
}

/// `real` is the result before it is rounded.
template <class T>
std::optional<double> fitted_float(long double real, Overflow overflow) {
  const double rounded = round_to<T>(real);
  if (!std::isfinite(real) || std::isfinite(rounded) || overflow == Overflow::wrap) return rounded;
  if (overflow == Overflow::error) return std::nullopt;
  const double largest =
      std::ldexp(2 - std::ldexp(2.0, -significant_bits<T>), greatest_exponent<T>);
  return real > 0 ? largest : -largest;
}

/// `found` settles a quotient so near a tie that a long double cannot.
template <class T>
auto expected_at(const WeightedJob& job, std::size_t i, T found) {
  const Finish& finish = job.finish;
  const __int128_t total = finish.exact ? total_at<__int128_t>(job, i) : 0;
  const __int128_t divisor = finish.divisor.whole;
  const long double real = finish.exact
                               ? static_cast<long double>(total) / static_cast<long double>(divisor)
                               : quotient_at(job, i);
  if constexpr (std::is_integral_v<T>) {
    if (!finish.exact) {
      const long double whole = std::nearbyint(real);
      return fitted<T>(
          whole, std::isfinite(whole) ? static_cast<__int128_t>(std::fmod(whole, 0x1p64L)) : 0,
          finish.overflow);
    }
    __int128_t below = total / divisor - (total % divisor < 0 ? 1 : 0);
    const __int128_t twice_the_rest = 2 * (total - below * divisor);
    if (twice_the_rest > divisor || (twice_the_rest == divisor && below % 2 != 0)) ++below;
    return fitted<T>(static_cast<long double>(below), below, finish.overflow);
  } else {
    const bool is_doubtful = finish.exact && std::fma(real, static_cast<long double>(divisor),
                                                      -static_cast<long double>(total)) != 0;
    const bool is_long =
        finish.exact && static_cast<__int128_t>(static_cast<long double>(total)) != total;
    for (const long double nudge : {1 - 0x1p-62L, 1 + 0x1p-62L}) {
      const double nearby = round_to<T>(real * nudge);
      if ((is_doubtful || is_long) && nearby == value_of(found)) return std::optional(nearby);
    }
    return fitted_float<T>(real, finish.overflow);
  }
}

template <class T, class Expected>
std::string first_mismatch(const T* out, std::size_t n, ThreadPool& pool, std::uint64_t first,
                           const Expected& expected_at) {
  std::mutex mutex;
  std::size_t wrong = n;
  pool.for_ranges(n, grain, [&](std::size_t start, std::size_t count) {
    for (std::size_t i = start; i < start + count; ++i) {
      const auto expected = expected_at(i);
      if (expected &&
          same_value<std::remove_cvref_t<decltype(*expected)>>(value_of(out[i]), *expected))
        continue;
      const std::scoped_lock lock(mutex);
      wrong = std::min(wrong, i);
      return;
    }
  });
  if (wrong == n) return "";
  const auto expected = expected_at(wrong);
  return fmt::format("element {} is {}, and should be {}", first + wrong,
                     format_element(out + wrong, dtype_of<T>),
                     expected ? fmt::format("{}", +*expected) : "an overflow");
}

}  // namespace

std::string find_mismatch(const ElementwiseJob& job, ThreadPool& pool, std::uint64_t first) {
  // `Op` is a constant so that the loop does not choose it again for every element.
  return with_op(job.op, [&]<class Op>(Op) {
    return with_type(job.dtype, [&]<class T>(T) {
      return first_mismatch(static_cast<const T*>(job.out), job.n, pool, first,
                            [&](std::size_t i) { return expected_at<Op::value, T>(job, i); });
    });
  });
}

std::string find_mismatch(const WeightedJob& job, ThreadPool& pool, std::uint64_t first) {
  return with_type(job.finish.dtype, [&]<class T>(T) {
    const T* out = static_cast<const T*>(job.out);
    return first_mismatch(out, job.n, pool, first,
                          [&](std::size_t i) { return expected_at(job, i, out[i]); });
  });
}

}  // namespace cudakit
