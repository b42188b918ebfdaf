// Element types, between their names at run time and C++ types at compile time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/half.hpp"
#include "core/host_device.hpp"
#include "cudakit/elements.hpp"

namespace cudakit {

/// Calls `work` with a value of the C++ type that `dtype` names. A boolean is a byte of 0 or 1.
CUDAKIT_FOR_EITHER_SIDE
template <class Work>
CUDAKIT_HOST_DEVICE auto with_type(DType dtype, const Work& work) {
  switch (dtype) {
    case DType::f16: return work(Half{});
    case DType::bf16: return work(BFloat16{});
    case DType::f32: return work(float{});
    case DType::f64: return work(double{});
    case DType::i8: return work(std::int8_t{});
    case DType::i16: return work(std::int16_t{});
    case DType::i32: return work(std::int32_t{});
    case DType::i64: return work(std::int64_t{});
    case DType::u16: return work(std::uint16_t{});
    case DType::u32: return work(std::uint32_t{});
    case DType::u64: return work(std::uint64_t{});
    default: return work(std::uint8_t{});
  }
}

struct TypeFacts {
  DType dtype;
  const char* name;
  char kind;  ///< As NumPy has it: 'f', 'i', 'u' or 'b'.
  std::size_t size;
};

/// In the order of the enum.
constexpr std::array<TypeFacts, 13> type_facts{{{DType::f16, "f16", 'f', 2},
                                                {DType::f32, "f32", 'f', 4},
                                                {DType::f64, "f64", 'f', 8},
                                                {DType::i8, "i8", 'i', 1},
                                                {DType::i16, "i16", 'i', 2},
                                                {DType::i32, "i32", 'i', 4},
                                                {DType::i64, "i64", 'i', 8},
                                                {DType::u8, "u8", 'u', 1},
                                                {DType::u16, "u16", 'u', 2},
                                                {DType::u32, "u32", 'u', 4},
                                                {DType::u64, "u64", 'u', 8},
                                                {DType::boolean, "bool", 'b', 1},
                                                {DType::bf16, "bf16", 'f', 2}}};

constexpr std::size_t size_of(DType dtype) {
  return type_facts[static_cast<std::size_t>(dtype)].size;
}

constexpr const char* name_of(DType dtype) {
  return type_facts[static_cast<std::size_t>(dtype)].name;
}

constexpr char kind_of(DType dtype) {
  return type_facts[static_cast<std::size_t>(dtype)].kind;
}

constexpr bool is_float(DType dtype) {
  return kind_of(dtype) == 'f';
}

template <class T>
constexpr T least_of = std::numeric_limits<T>::min();
template <class T>
constexpr T most_of = std::numeric_limits<T>::max();

/// Of a float type, with the leading one.
template <class T>
constexpr int significant_bits = std::numeric_limits<T>::digits;
template <>
inline constexpr int significant_bits<Half> = 11;
template <>
inline constexpr int significant_bits<BFloat16> = 8;

template <class T, class Signed, class Unsigned>
using SignedAs = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;

/// Holds any sum or product of two integers of type T, but no difference of unsigned ones.
template <class T>
using Widened =
    std::conditional_t<sizeof(T) <= 2, SignedAs<T, std::int32_t, std::uint32_t>,
                       std::conditional_t<sizeof(T) == 4, SignedAs<T, std::int64_t, std::uint64_t>,
                                          SignedAs<T, __int128_t, __uint128_t>>>;

/// static_cast, for f16 and bf16 too.
template <class To, class From>
CUDAKIT_HOST_DEVICE To cast(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (ShortFloat<From>) {
    return cast<To>(widen(value));
  } else if constexpr (ShortFloat<To>) {
    // A float holds every type of up to two bytes.
    using Exact =
        std::conditional_t<sizeof(From) <= 2 || std::is_same_v<From, float>, float, double>;
    if constexpr (std::is_same_v<To, Half>) {
      return to_half(static_cast<Exact>(value));
    } else {
      return to_bfloat16(static_cast<Exact>(value));
    }
  } else {
    return static_cast<To>(value);
  }
}

template <class T>
CUDAKIT_HOST_DEVICE bool is_nan(T value) {
  if constexpr (ShortFloat<T>) {
    return (value.bits & 0x7fff) > (std::is_same_v<T, Half> ? 0x7c00 : 0x7f80);
  } else {
    return value != value;  // NOLINT(misc-redundant-expression)
  }
}

template <class T>
CUDAKIT_HOST_DEVICE bool is_finite(T value) {
  if constexpr (std::is_integral_v<T>) {
    return true;
  } else if constexpr (ShortFloat<T>) {
    return (value.bits & 0x7fff) < (std::is_same_v<T, Half> ? 0x7c00 : 0x7f80);
  } else {
    return value - value == 0;  // NOLINT(misc-redundant-expression)
  }
}

/// One element, of a type that is known from elsewhere.
struct AnyElement {
  std::uint64_t bits = 0;

  template <class T>
  static AnyElement of(T value) {
    AnyElement element;
    memcpy(&element.bits, &value, sizeof value);
    return element;
  }

  template <class T>
  [[nodiscard]] CUDAKIT_HOST_DEVICE T as() const {
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
  }
};

}  // namespace cudakit
