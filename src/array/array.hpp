#pragma once

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "base/buffer.hpp"
#include "core/element.hpp"

namespace cudakit {

using Shape = std::vector<std::uint64_t>;

/// Elements in C order and the host's byte order. A dry run's arrays have no `values`.
struct Array {
  DType dtype = DType::f32;
  Shape shape{};
  Buffer values{};

  [[nodiscard]] std::uint64_t size() const;
};

/// As Python writes a tuple: "()", "(3,)", "(2, 3)".
std::string format_shape(const Shape& shape);

/// The type of a sum of the two, by NumPy's rules.
DType promote(DType a, DType b);

void convert(Array& array, DType to);

/// Leaves the array with one dimension.
void remove_nans(Array& array);

VectorFormat format_named_by_extension(std::string_view path);

/// The shortest text that reads back as the same T.
template <class T>
std::string format_number(T value) {
  return std::isnan(value) ? "nan" : fmt::format("{}", value);
}

}  // namespace cudakit
