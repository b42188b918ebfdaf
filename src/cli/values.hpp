// The values that options take. Each parser throws std::invalid_argument, saying what it expected.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "cudakit/image.hpp"
#include "cudakit/options.hpp"
#include "cudakit/vector.hpp"

namespace cudakit::cli {

[[noreturn]] void expected(std::string_view what);

/// An unset shell variable must not pass for "no file", nor make a name of the next option.
std::string parse_name(std::string_view text);
/// 1000000, 1e6, 1_000_000, 2^20, 64M or 64Mi.
std::uint64_t parse_count(std::string_view text);
unsigned parse_between(std::string_view text, unsigned least, unsigned most);
double parse_real(std::string_view text);
/// Finite, and not negative.
double parse_amount(std::string_view text);
Scalar parse_scalar(std::string_view text);
/// Also 120% or 1/255, which are floats.
Scalar parse_factor(std::string_view text);
double parse_real_factor(std::string_view text);
/// The position of `text` among `names`.
std::size_t parse_choice(std::string_view text, const std::vector<std::string>& names);

/// Nothing for "auto".
std::optional<Block> parse_block(std::string_view text);
Device parse_device(std::string_view text);
Shard parse_shard(std::string_view text);
/// One character, or "tab" or "space".
char parse_mark(std::string_view text);
DType parse_dtype(std::string_view text);
void parse_fill(std::string_view text, Generated& generated);
/// Also pQ, and `summary` for several.
std::vector<Statistic> parse_reductions(std::string_view text);
std::vector<int> parse_axes(std::string_view text);

}  // namespace cudakit::cli
