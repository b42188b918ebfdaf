// The lists that sweep's options take. They throw as the parsers in values.hpp do.
#pragma once

#include <string_view>

#include "sweep/sweep.hpp"

namespace cudakit::cli {

/// 64,128 or 32..1024 (doubling) or 32..1024:32 (a step) or 16x16,32x8 or 8..64x4..32 (every pair
/// that fits in a block) or 8x8x4.
std::vector<sweep::BlockShape> parse_blocks(std::string_view text);
/// Counts, or ranges of them as for blocks.
std::vector<sweep::Size> parse_lengths(std::string_view text);
/// WxH or WxHxD, with commas between them.
std::vector<sweep::Size> parse_image_sizes(std::string_view text);
std::vector<std::string> parse_names(std::string_view text);

std::string parse_identifier(std::string_view text);
/// NAME, or x=NAME,y=NAME,z=NAME.
void parse_block_macros(std::string_view text, sweep::KernelOptions& options);
/// A count, or up to three expressions.
void parse_grid(std::string_view text, sweep::CallOptions& call, Options& options);
/// NAME=VALUE.
sweep::Setting parse_setting(std::string_view text);
/// NAME=V1,V2, or NAME alone for 1. A comma inside brackets is part of a value.
sweep::MacroValues parse_axis(std::string_view text);

}  // namespace cudakit::cli
