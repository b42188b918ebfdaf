// The header of NumPy's .npy format: a Python dict, written as text.
#pragma once

#include <string>
#include <string_view>

#include "array/array.hpp"

namespace cudakit {

constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  DType dtype = DType::f32;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape{};
  std::uint64_t data_bytes = 0;
};

/// `name` is the file's, for errors.
NpyHeader parse_npy_header(std::string_view dict, std::string_view name);

/// Everything that comes before the data, as `numpy.save` writes it.
std::string format_npy_header(DType dtype, const Shape& shape);

}  // namespace cudakit
