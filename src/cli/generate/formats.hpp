// The command line's definition, in the forms that are installed beside the binary.
#pragma once

#include "cli/spec/spec.hpp"

namespace cudakit::cli {

using Commands = std::vector<CommandSpec>;

std::string man_page(const Commands& commands);
std::string bash_completion(const Commands& commands);
std::string zsh_completion(const Commands& commands);
std::string fish_completion(const Commands& commands);

}  // namespace cudakit::cli
