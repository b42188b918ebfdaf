#pragma once

#include <span>
#include <string>

#include "cli/spec/spec.hpp"

namespace cudakit::cli {

/// Fills `request`, as far as it gets, and throws a usage error on a wrong argument. Returns the
/// text to print instead of running anything (--help, --version), or nothing.
std::string parse_arguments(const std::vector<CommandSpec>& commands, std::span<char*> arguments,
                            Request& request);

/// The flag for an option that the library names.
std::string flag_for(std::string_view option);

}  // namespace cudakit::cli
