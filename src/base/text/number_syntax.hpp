// Numbers as they are written on a command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cudakit/vector.hpp"

namespace cudakit {

/// 1000000, 1e6, 1_000_000, 2^20, 64M or 64Mi.
std::optional<std::uint64_t> read_count(std::string text);
std::optional<double> read_real(std::string_view text);
/// A real number, a percentage (120%) or a fraction (1/255).
std::optional<double> read_factor(std::string_view text);
/// As Python reads it: `2` is an integer, and `2.0` a float.
std::optional<Scalar> read_scalar(std::string_view text);

}  // namespace cudakit
