#include "cli/parse.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/spec/spec.hpp"

namespace cudakit::cli {
namespace {

// CLI11 gives "[a,b]" and a few other words a meaning of its own, but they may be file names. A
// leading NUL, which no real argument holds, takes them past it.
std::vector<std::string> shield(std::span<char*> arguments) {
  std::vector<std::string> shielded;
  bool options_ended = false;
  for (const std::string argument : arguments) {
    if (argument == "--" && !std::exchange(options_ended, true)) continue;
    const bool literal = options_ended || argument.empty() || argument.starts_with('[') ||
                         argument == "%%" || argument == "++" || argument == "{}";
    shielded.push_back(literal ? '\0' + argument : argument);
    // Or "--out-dir=" would take the next argument for its value.
    if (argument.starts_with("--") && argument.ends_with('=')) shielded.back() += '\0';
  }
  return shielded;
}

std::string unshield(std::string argument) {
  std::erase(argument, '\0');
  return argument;
}

std::string long_name(const OptionSpec& option) {
  return std::string(split(option.names, ',').back());
}

void define(CLI::App& app, const CommandSpec& spec) {
  CLI::App& command = *app.add_subcommand(spec.name, spec.summary);
  if (!spec.inputs.empty())
    command.add_option("INPUT", spec.inputs)->expected(0, -1)->allow_extra_args();
  for (const GroupSpec& group : spec.groups) {
    for (const OptionSpec& option : group.options) {
      CLI::Option* added =
          option.value.empty()
              ? command.add_flag(option.names, option.help)->disable_flag_override()
              : command.add_option(option.names, option.help)->type_name(option.value);
      added->group(group.title)
          ->multi_option_policy(option.repeats ? CLI::MultiOptionPolicy::TakeAll
                                               : CLI::MultiOptionPolicy::TakeLast);
    }
  }
  std::string footer = spec.examples.empty() ? "" : "Examples:";
  for (const std::string& example : spec.examples) footer += "\n  cudakit " + example;
  command.footer(footer);
}

void apply(const OptionSpec& option, const std::string& source, const std::string& value,
           Request& request) {
  try {
    option.apply(request, value);
  } catch (const std::invalid_argument& error) {
    fail_usage("{} {}: {}", source, value.empty() ? "''" : value, error.what());
  }
}

void collect(const CLI::App& command, const CommandSpec& spec, Request& request) {
  std::map<const CLI::Option*, const OptionSpec*> given;
  for (const GroupSpec& group : spec.groups) {
    for (const OptionSpec& option : group.options) {
      const std::string name = long_name(option);
      const char* fallback =
          option.environment.empty() ? nullptr : std::getenv(option.environment.c_str());
      if (command.count(name) > 0) {
        if (!option.needs.empty() && command.count(option.needs) == 0) {
          fail_usage("{} has no effect without {}", name, option.needs);
        }
        given[command.get_option(name)] = &option;
      } else if (fallback != nullptr && *fallback != '\0') {
        apply(option, "$" + option.environment, fallback, request);
      }
    }
  }
  // In the order given, so that the last of two opposites wins.
  std::map<const CLI::Option*, std::size_t> uses;
  for (const CLI::Option* parsed : command.parse_order()) {
    if (const auto found = given.find(parsed); found != given.end()) {
      const OptionSpec& option = *found->second;
      apply(option, long_name(option),
            unshield(option.repeats ? parsed->results().at(uses[parsed]++)
                                    : parsed->results().back()),
            request);
    }
  }
  if (spec.inputs.empty()) return;
  for (const std::string& input : command.get_option("INPUT")->results()) {
    request.inputs.push_back(unshield(input));
  }
}

}  // namespace

std::string parse_arguments(std::span<char*> arguments, Request& request) {
  CLI::App app("Vector arithmetic and image brightening, on the GPU or the CPU.", "cudakit");
  app.set_version_flag("--version", "cudakit " CUDAKIT_VERSION);
  app.require_subcommand(0, 1)->allow_extras();
  app.footer("Run 'cudakit COMMAND --help' for a command's options.");
  const std::vector<CommandSpec> specs = command_specs();
  for (const CommandSpec& spec : specs) define(app, spec);

  std::vector<std::string> reversed = shield(arguments);
  std::ranges::reverse(reversed);
  try {
    app.parse(reversed);
  } catch (const CLI::CallForVersion&) {
    return app.version() + "\n";
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    fail_usage("{}: {}; see --help", message.substr(0, message.find_first_of(": ")),
               message.ends_with("missing") ? "it needs a value" : "it takes no value");
  } catch (const CLI::ParseError& error) {
    fail_usage("{}; see --help", error.what());
  }

  const std::vector<std::string> before = app.remaining();
  if (app.get_subcommands().empty()) {
    std::vector<std::string> names;
    std::ranges::transform(specs, std::back_inserter(names), &CommandSpec::name);
    fail_usage("{}; the commands are {}",
               before.empty() ? "no command was given" : unshield(before[0]) + ": no such command",
               join(names, ", "));
  }
  const CLI::App& command = *app.get_subcommands()[0];
  if (!before.empty()) fail_usage("{}: options come after the command", unshield(before[0]));
  request.json =
      command.count("--json") > 0;  // Known first, so that a wrong value is reported in it.
  request.command = command.get_name();
  if (const auto unknown = command.remaining(); !unknown.empty()) {
    fail_usage("{}: {} has no such option; see 'cudakit {} --help'", unshield(unknown[0]),
               request.command, request.command);
  }
  collect(command, *std::ranges::find(specs, request.command, &CommandSpec::name), request);
  return "";
}

}  // namespace cudakit::cli
