// The one definition of the command line, as data.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/request.hpp"

namespace cudakit::cli {

struct OptionSpec {
  std::string names;  ///< "-o,--output".
  std::string value;  ///< What help calls the value; empty for a flag.
  std::string help;
  /// Throws std::invalid_argument on a wrong value.
  std::function<void(Request&, const std::string&)> apply;
  std::string needs{};        ///< An option without which this one would have no effect.
  std::string environment{};  ///< A variable that gives the default.
  bool repeats = false;       ///< Each use counts, not only the last.
};

struct GroupSpec {
  std::string title;
  std::vector<OptionSpec> options;
};

struct CommandSpec {
  std::string name;
  std::string summary;
  std::string inputs;  ///< Help for the positional arguments; empty if it takes none.
  std::vector<GroupSpec> groups;
  std::vector<std::string> examples;
};

std::vector<CommandSpec> command_specs();

}  // namespace cudakit::cli
