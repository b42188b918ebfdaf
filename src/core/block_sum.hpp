// The types in which the classic sums work.
#pragma once

#include "core/element.hpp"
#include "core/exact_sum.hpp"

namespace cudakit {

/// What a block adds in. A block of integers cannot overflow it.
template <class T>
using Working = std::conditional_t<std::is_integral_v<T>,
                                   std::conditional_t<sizeof(T) == 8, __int128_t, std::int64_t>,
                                   std::conditional_t<sizeof(T) == 8, double, float>>;

/// What a block leaves for the second pass, which reads them all as one array of floats.
template <class T>
using BlockSum = std::conditional_t<std::is_integral_v<T>, IntegerParts, Working<T>>;

constexpr DType second_pass_type(DType dtype) {
  return is_float(dtype) && dtype != DType::f64 ? DType::f32 : DType::f64;
}

}  // namespace cudakit
