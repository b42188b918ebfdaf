#include "array/promotion.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "base/text/phrase.hpp"

namespace cudakit {
namespace {

constexpr bool holds(DType wide, DType narrow) {
  if (narrow == DType::boolean) return true;
  if (kind_of(wide) == kind_of(narrow)) return wide == narrow || size_of(wide) > size_of(narrow);
  return (is_float(wide) || (kind_of(wide) == 'i' && kind_of(narrow) == 'u')) &&
         size_of(wide) > size_of(narrow);
}

/// Exact: a long double has at least 64 bits of mantissa wherever cudakit runs.
long double value_of(const Scalar& scalar) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  return std::visit(
      []<class Number>(Number number) {
        if constexpr (std::is_same_v<Number, HugeInteger>) {
          return static_cast<long double>(number.nearest);
        } else {
          return static_cast<long double>(number);
        }
      },
      scalar.value);
}

}  // namespace

DType promote(DType a, DType b) {
  using enum DType;
  for (const DType candidate : {boolean, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32}) {
    if (holds(candidate, a) && holds(candidate, b)) return candidate;
  }
  return f64;
}

DType promote(DType array, const Scalar& scalar) {
  if (is_float(array)) return array;
  if (std::holds_alternative<double>(scalar.value)) return DType::f64;
  return array == DType::boolean ? DType::i64 : array;
}

std::optional<AnyElement> element_of(const Scalar& scalar, DType dtype) {
  const long double value = value_of(scalar);
  return with_type(dtype, [&]<class T>(T) -> std::optional<AnyElement> {
    if constexpr (std::is_integral_v<T>) {
      if (std::holds_alternative<HugeInteger>(scalar.value) || std::trunc(value) != value ||
          value < least_of<T> || value > most_of<T>) {
        return std::nullopt;
      }
      return AnyElement::of(static_cast<T>(value));
    } else {
      return AnyElement::of(cast<T>(static_cast<double>(value)));  // By way of f64, as NumPy goes.
    }
  });
}

std::string describe_misfit(const Scalar& scalar, DType dtype) {
  return with_type(dtype, [&]<class T>(T) -> std::string {
    if constexpr (std::is_integral_v<T>) {
      return fmt::format("{:.20g} is outside the range of {}, the whole numbers from {} to {}",
                         value_of(scalar), name_of(dtype), +least_of<T>, +most_of<T>);
    }
    return "";
  });
}

void make_booleans(std::span<std::uint8_t> bytes) {
  for (std::uint8_t& truth : bytes) truth = std::min<std::uint8_t>(truth, 1);
}

bool f64_rounds_any(const void* values, DType dtype, std::size_t n) {
  return with_type(dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && sizeof(T) == sizeof(double)) {
      return std::ranges::any_of(std::span(static_cast<const T*>(values), n), [](T value) {
        const auto bits = static_cast<std::uint64_t>(value);
        const std::uint64_t size = std::cmp_less(value, 0) ? -bits : bits;
        constexpr int digits = std::numeric_limits<double>::digits;
        return size >> digits != 0 && (size >> std::countr_zero(size)) >> digits != 0;
      });
    }
    return false;
  });
}

void convert(const void* values, DType from, void* converted, DType to, std::size_t n) {
  with_type(from, [&]<class From>(From) {
    with_type(to, [&]<class To>(To) {
      // Only the pairs that promotion leads to are compiled. A boolean is read as a u8.
      if constexpr (holds(dtype_of<To>, dtype_of<From>) || std::is_same_v<To, double> ||
                    std::is_same_v<From, std::uint8_t>) {
        const auto* first = static_cast<const From*>(values);
        std::transform(first, first + n, static_cast<To*>(converted),
                       [](From value) { return cast<To>(value); });
      }
    });
  });
}

}  // namespace cudakit
