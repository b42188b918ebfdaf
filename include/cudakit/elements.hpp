// Element types, and views of arrays that carry their type at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

namespace cudakit {

/// `boolean` is found only in files.
enum class DType { f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, boolean, bf16 };

/// An IEEE 754 binary16 number.
struct Half {
  std::uint16_t bits;
};

/// A bfloat16 number: the upper half of a float.
struct BFloat16 {
  std::uint16_t bits;
};

template <class T, class... Types>
concept OneOf = (std::is_same_v<T, Types> || ...);

/// No plain `char`, so that a file's name is never taken for an array.
template <class T>
concept Element =
    OneOf<T, Half, float, double, signed char, unsigned char, short, unsigned short, int, unsigned,
          long, unsigned long, long long, unsigned long long, BFloat16>;

template <Element T>
constexpr DType dtype_of = [] {
  using enum DType;
  constexpr std::size_t width = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
  constexpr DType floats[] = {f16, std::is_same_v<T, BFloat16> ? bf16 : f16, f32, f64};
  constexpr DType integers[2][4] = {{u8, u16, u32, u64}, {i8, i16, i32, i64}};
  return std::is_integral_v<T> ? integers[std::is_signed_v<T> ? 1 : 0][width] : floats[width];
}();

/// Converts from a std::vector, std::span, std::array or the like, which must outlive it.
template <class Void>
struct BasicElements {
  Void* data;
  std::size_t size;
  DType dtype;

  /// `count` elements from `first`, which may be in a GPU's memory.
  BasicElements(Void* first, std::size_t count, DType type)
      : data(first), size(count), dtype(type) {}

  template <class Range, class Pointer = decltype(std::data(std::declval<Range&>())),
            Element T = std::remove_cv_t<std::remove_pointer_t<Pointer>>>
    requires std::is_convertible_v<Pointer, Void*>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): a view has no data() of its own.
  BasicElements(Range&& range)
      : data(std::data(range)), size(std::size(range)), dtype(dtype_of<T>) {}
};

using Elements = BasicElements<const void>;
using MutableElements = BasicElements<void>;

}  // namespace cudakit
