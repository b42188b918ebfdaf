#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/element.hpp"

namespace cudakit {

using Shape = std::vector<std::uint64_t>;

constexpr std::size_t most_dimensions = 64;  // NumPy's own limit.

/// An array without its values.
struct Outline {
  DType dtype = DType::f32;
  Shape shape{};
  bool open_ended = false;  ///< The first length is known only at the end of the input.
  bool fortran_order = false;

  /// Not of an open-ended one.
  [[nodiscard]] std::uint64_t size() const;
  /// Once an open-ended array has turned out to have `n` elements.
  [[nodiscard]] Outline closed(std::uint64_t n) const;
};

/// As Python writes a tuple: "()", "(3,)", "(2, 3)". A length that is not yet known is "?".
std::string format_shape(const Outline& outline);

/// Whether a file could hold that many elements, whatever type they are promoted to.
bool is_addressable(const Shape& shape);

/// By NumPy's rules. Nothing if they do not combine.
std::optional<Shape> broadcast_shape(Shape a, Shape b);

/// False only if they are known to differ.
bool may_share_shape(const Outline& a, const Outline& b);

}  // namespace cudakit
