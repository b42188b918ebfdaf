// NumPy 2's rules for the type of a result, and the conversions that they call for.
#pragma once

#include <optional>
#include <span>

#include "core/element.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {

/// The smallest type that holds every value of both, or f64 where none does.
DType promote(DType a, DType b);
DType promote(DType array, const Scalar& scalar);

/// Nothing if `dtype` is an integer type that does not have that value. Floats round.
std::optional<AnyElement> element_of(const Scalar& scalar, DType dtype);

/// "300 is outside the range of u8, 0 to 255", for a scalar that element_of() declines.
std::string describe_misfit(const Scalar& scalar, DType dtype);

/// Makes 1 of every byte that is not 0.
void make_booleans(std::span<std::uint8_t> bytes);

/// Whether f64 would round any of them, as it can only 64-bit integers.
bool f64_rounds_any(const void* values, DType dtype, std::size_t n);

/// `to` is what `from` was promoted to.
void convert(const void* values, DType from, void* converted, DType to, std::size_t n);

}  // namespace cudakit
