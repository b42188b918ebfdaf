#pragma once

#include <optional>

#include "cli/spec/spec.hpp"
#include "report/style.hpp"

namespace cudakit::cli {

std::string format_help(const std::vector<CommandSpec>& commands, Style style);
std::string format_help(const CommandSpec& command, Style style);

/// The candidate that `word` is likeliest a slip for, if any is near enough.
std::optional<std::string> nearest_to(std::string_view word,
                                      const std::vector<std::string>& candidates);

}  // namespace cudakit::cli
