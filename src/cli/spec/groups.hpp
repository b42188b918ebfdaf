// The parts of the command line's definition, and the options that several commands share.
#pragma once

#include "cli/spec/spec.hpp"
#include "gpu/ladder.hpp"

namespace cudakit::cli {

using Text = const std::string&;

/// An option that takes one of `choices`. `set` is given its position.
OptionSpec choice(std::string names, std::string value, std::string help,
                  const std::vector<std::string>& choices, void (*set)(Request&, std::size_t));
std::vector<std::string> type_names();

OptionSpec device_option();
OptionSpec threads_option();
GroupSpec launch_group(Family family);
GroupSpec log_group();

std::vector<CommandSpec> vector_commands();
CommandSpec image_command();
CommandSpec sweep_command();
CommandSpec compare_command();

}  // namespace cudakit::cli
