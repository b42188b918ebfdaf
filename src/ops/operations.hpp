// Each operation, described once. The command line, the library, sweeps, the kernels and the tests
// all go by this table.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "core/element.hpp"

namespace cudakit {

/// Operations of one family share their kernels.
enum class Family { elementwise, reduce, brighten, histogram, stage };

enum class ElementOp { add, add_scalar, scale };

/// The number that stands in for a second array.
struct ScalarOperand {
  std::string_view name{};
  std::string_view symbol{};
  std::string_view help{};
};

struct Operation {
  const char* command;  ///< The next row may have it too, as its form with a scalar.
  std::string_view summary;
  Family family;
  unsigned operands = 1;  ///< The arrays that it reads.
  ElementOp op{};
  ScalarOperand scalar{};
};

/// The element-wise ones come first, in their enum's order.
inline constexpr std::array operations{
    Operation{"add", "Add or average vectors, or add a number to one", Family::elementwise, 2,
              ElementOp::add},
    Operation{"add", "", Family::elementwise, 1, ElementOp::add_scalar,
              ScalarOperand{"scalar", "X", "Add X to every element"}},
    Operation{"scale", "Multiply a vector by a number", Family::elementwise, 1, ElementOp::scale,
              ScalarOperand{"factor", "K", "Multiply every element by K: 2, 120% or 1/255"}},
    Operation{"reduce", "Take exact statistics: sums, spreads, extremes and quantiles",
              Family::reduce},
    Operation{"brighten-image", "Brighten images", Family::brighten},
    // No command of its own: brighten-image measures with it, and sweep takes it as a subject.
    Operation{"histogram", "Count an image's sample values", Family::histogram},
    // Likewise, each by the name of its pixel stage.
    Operation{"shadows", "Lift an image's shadows", Family::stage},
    Operation{"denoise", "Smooth an image's noise", Family::stage},
    Operation{"resize", "Shrink an image to half its size", Family::stage},
};

constexpr bool is_for_images(Family family) {
  return family == Family::brighten || family == Family::histogram || family == Family::stage;
}

/// What an element-wise operation does to two numbers.
template <ElementOp Op, class Number>
CUDAKIT_HOST_DEVICE Number arithmetic(Number a, Number b) {
  if constexpr (Op == ElementOp::scale) {
    return a * b;
  } else {
    static_assert(Op == ElementOp::add || Op == ElementOp::add_scalar);
    return a + b;
  }
}

constexpr const Operation& operation_of(ElementOp op) {
  return operations.at(static_cast<std::size_t>(op));
}

/// The first of its family.
constexpr const Operation& operation_of(Family family) {
  const Operation* row = operations.data();
  while (row->family != family) ++row;
  return *row;
}

constexpr std::span<const Operation> element_ops(operations.data(), &operation_of(Family::reduce));

constexpr unsigned operand_count(ElementOp op) {
  return operation_of(op).operands;
}

template <ElementOp Op>
constexpr bool reads_two_arrays = operand_count(Op) == 2;

/// Calls `work` with `op` as a compile-time constant.
template <std::size_t Row = 0, class Work>
auto with_op(ElementOp op, const Work& work) {
  constexpr ElementOp candidate = operations[Row].op;
  static_assert(static_cast<std::size_t>(candidate) == Row);
  if constexpr (Row + 1 < element_ops.size()) {
    if (op != candidate) return with_op<Row + 1>(op, work);
  }
  return work(std::integral_constant<ElementOp, candidate>{});
}

/// Stands for the index of the first overflow where there was none.
constexpr std::uint64_t no_overflow = ~std::uint64_t{0};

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
  } else if constexpr (ShortFloat<T>) {
    return {cast<T>(arithmetic<Op>(widen(left), widen(right))), false};
  } else {
    return {arithmetic<Op>(left, right), false};
  }
}

}  // namespace cudakit
