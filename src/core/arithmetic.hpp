// What add and scale do to one element.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/element.hpp"

namespace cudakit {

enum class ElementOp { add, add_scalar, scale };

struct OpFacts {
  ElementOp op;
  const char* command;
  unsigned operands;          ///< The arrays that it reads.
  const char* scalar_option;  ///< With one array: what gives the number on the right.
};

/// In the enum's order. The kernels, `sweep` and the tests all go by this table.
constexpr std::array element_ops{
    OpFacts{ElementOp::add, "add", 2, ""},
    OpFacts{ElementOp::add_scalar, "add", 1, "--scalar"},
    OpFacts{ElementOp::scale, "scale", 1, "--factor"},
};

constexpr OpFacts facts_of(ElementOp op) {
  return element_ops.at(static_cast<std::size_t>(op));
}

constexpr unsigned operand_count(ElementOp op) {
  return facts_of(op).operands;
}

template <ElementOp Op>
constexpr bool reads_two_arrays = operand_count(Op) == 2;

/// Calls `work` with `op` as a compile-time constant.
template <std::size_t Row = 0, class Work>
auto with_op(ElementOp op, const Work& work) {
  constexpr ElementOp candidate = element_ops[Row].op;
  static_assert(static_cast<std::size_t>(candidate) == Row);
  if constexpr (Row + 1 < element_ops.size()) {
    if (op != candidate) return with_op<Row + 1>(op, work);
  }
  return work(std::integral_constant<ElementOp, candidate>{});
}

template <ElementOp Op, class Number>
CUDAKIT_HOST_DEVICE Number arithmetic(Number a, Number b) {
  if constexpr (Op == ElementOp::scale) {
    return a * b;
  } else {
    static_assert(Op == ElementOp::add || Op == ElementOp::add_scalar);
    return a + b;
  }
}

/// Stands for the index of the first overflow where there was none.
constexpr std::uint64_t no_overflow = ~std::uint64_t{0};

template <class T>
constexpr T least_of = std::numeric_limits<T>::min();
template <class T>
constexpr T most_of = std::numeric_limits<T>::max();

template <class T, class Signed, class Unsigned>
using SignedAs = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;

/// Holds any sum or product of two integers of type T, but no difference of unsigned ones.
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
  if constexpr (std::is_integral_v<T>) {
    const Widened<T> exact = arithmetic<Op>(Widened<T>{left}, Widened<T>{right});
    Widened<T> clamped = exact > Widened<T>{most_of<T>} ? Widened<T>{most_of<T>} : exact;
    if constexpr (std::is_signed_v<T>) clamped = clamped < least_of<T> ? least_of<T> : clamped;
    return {static_cast<T>(saturate ? clamped : exact), clamped != exact};
  } else if constexpr (std::is_same_v<T, Half>) {
    return {to_half(arithmetic<Op>(widen(left), widen(right))), false};
  } else {
    return {arithmetic<Op>(left, right), false};
  }
}

}  // namespace cudakit
