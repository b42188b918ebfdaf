// What add and scale do to one element.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/element.hpp"

namespace cudakit {

enum class ElementOp { add, add_scalar, scale };

/// Calls `work` with `op` as a compile-time constant.
template <class Work>
auto with_op(ElementOp op, const Work& work) {
  using enum ElementOp;
  if (op == add) return work(std::integral_constant<ElementOp, add>{});
  if (op == add_scalar) return work(std::integral_constant<ElementOp, add_scalar>{});
  return work(std::integral_constant<ElementOp, scale>{});
}

/// The arrays that `op` reads.
constexpr unsigned operand_count(ElementOp op) {
  return op == ElementOp::add ? 2 : 1;
}

/// Stands for the index of the first overflow where there was none.
constexpr std::uint64_t no_overflow = ~std::uint64_t{0};

template <class T>
constexpr T least_of = std::numeric_limits<T>::min();
template <class T>
constexpr T most_of = std::numeric_limits<T>::max();

template <class T, class Signed, class Unsigned>
using SignedAs = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;

/// Holds any sum or product of two integers of type T.
template <class T>
using Widened =
    std::conditional_t<sizeof(T) <= 2, SignedAs<T, std::int32_t, std::uint32_t>,
                       std::conditional_t<sizeof(T) == 4, SignedAs<T, std::int64_t, std::uint64_t>,
                                          SignedAs<T, __int128_t, __uint128_t>>>;

template <class T>
struct Outcome {
  T value;
  bool overflowed;
};

/// An integer result that does not fit wraps round, unless it is to `saturate`.
template <ElementOp Op, class T>
CUDAKIT_HOST_DEVICE Outcome<T> combine(T left, T right, bool saturate) {
  const auto apply = [](auto a, auto b) { return Op == ElementOp::scale ? a * b : a + b; };
  if constexpr (std::is_integral_v<T>) {
    const Widened<T> exact = apply(Widened<T>{left}, Widened<T>{right});
    Widened<T> clamped = exact > Widened<T>{most_of<T>} ? Widened<T>{most_of<T>} : exact;
    if constexpr (std::is_signed_v<T>) clamped = clamped < least_of<T> ? least_of<T> : clamped;
    return {static_cast<T>(saturate ? clamped : exact), clamped != exact};
  } else if constexpr (std::is_same_v<T, Half>) {
    return {to_half(apply(widen(left), widen(right))), false};
  } else {
    return {apply(left, right), false};
  }
}

}  // namespace cudakit
