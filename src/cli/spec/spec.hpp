// The one definition of the command line, as data. The parser, --help, the man page and the shells'
// completions are all made from it.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/logger.hpp"
#include "cli/request.hpp"

namespace cudakit::cli {

constexpr const char* program_summary =
    "Vector arithmetic and image brightening, on the GPU or the CPU";

/// Each by its number, for --help and the man page.
constexpr std::array<const char*, 5> exit_codes{
    "All done", "An input or output failed, the shapes differ, or a result overflowed",
    "Wrong usage", "A GPU or nvcc was required and none is usable, or CUDA failed",
    "A check failed: --verify, --require-finite, a sweep's, or compare's"};

struct OptionSpec {
  std::string names;  ///< "-o,--output".
  std::string value;  ///< Its name in help; empty for a flag. Shells know FILE, DIR and LIST.
  std::string help;
  /// Throws std::invalid_argument on a wrong value.
  std::function<void(Request&, const std::string&)> apply;
  std::vector<std::string> suggestions{};  ///< Values for a shell to offer.
  std::string needs{};        ///< An option without which this one would have no effect.
  std::string environment{};  ///< A variable that gives the default.
  bool repeats = false;       ///< Each use is applied on its own.

  /// Its uses add up, as if there were commas between them.
  [[nodiscard]] bool takes_a_list() const { return value.starts_with("LIST"); }
  [[nodiscard]] std::vector<std::string> each_name() const;
  [[nodiscard]] std::string long_name() const { return each_name().back(); }
  /// "-o, --output FILE".
  [[nodiscard]] std::string synopsis() const;
};

struct GroupSpec {
  std::string title;
  std::vector<OptionSpec> options;
};

struct CommandSpec {
  std::string name;
  int (*run)(Request&, Logger&);  ///< Returns the exit code.
  std::string summary;
  std::string usage;   ///< What follows the name.
  std::string inputs;  ///< Help for the positional arguments; empty if it takes none.
  std::vector<GroupSpec> groups;
  std::vector<std::string> examples;
  std::vector<std::string> suggestions{};  ///< Positional words for a shell to offer, beside files.

  [[nodiscard]] std::vector<const OptionSpec*> options() const;
};

std::vector<CommandSpec> command_specs();

}  // namespace cudakit::cli
