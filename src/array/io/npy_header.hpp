// The header of NumPy's .npy format: a Python dict, written as text.
#pragma once

#include <string>
#include <string_view>

#include "array/outline.hpp"
#include "base/files/input_file.hpp"

namespace cudakit {

constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  Outline outline{};  ///< In Fortran order only if that differs from C order.
  bool big_endian = false;
};

/// Leaves the file at the start of the data.
NpyHeader read_npy_header(InputFile& file);

/// Everything that comes before the data. With one or two dimensions it is always 128 bytes long.
std::string format_npy_header(const Outline& outline);

}  // namespace cudakit
