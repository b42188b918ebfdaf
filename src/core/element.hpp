// Element types, and what add and scale do to one element.
#pragma once

#include <cstddef>
#include <type_traits>

#include "core/host_device.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {

/// Calls `work` with a value of the C++ type that `dtype` names.
template <class Work>
auto with_type(DType dtype, const Work& work) {
  return dtype == DType::f32 ? work(float{}) : work(double{});
}

template <class T>
constexpr DType dtype_of = std::is_same_v<T, float> ? DType::f32 : DType::f64;

inline std::size_t size_of(DType dtype) {
  return with_type(dtype, [](auto element) { return sizeof element; });
}

inline const char* name_of(DType dtype) {
  return dtype == DType::f32 ? "f32" : "f64";
}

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

/// One element of the result. Only `add` reads `b`.
template <ElementOp Op, class T>
CUDAKIT_HOST_DEVICE T element_at(const T* a, const T* b, T scalar, std::size_t i) {
  if constexpr (Op == ElementOp::add) return a[i] + b[i];
  return Op == ElementOp::add_scalar ? a[i] + scalar : a[i] * scalar;
}

}  // namespace cudakit
