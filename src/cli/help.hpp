#pragma once

#include "cli/spec/spec.hpp"
#include "report/style.hpp"

namespace cudakit::cli {

std::string format_help(const std::vector<CommandSpec>& commands, Style style);
std::string format_help(const CommandSpec& command, Style style);

}  // namespace cudakit::cli
