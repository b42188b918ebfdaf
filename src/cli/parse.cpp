#include "cli/parse.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <utility>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/text/spelling.hpp"
#include "base/text/text.hpp"
#include "cli/console.hpp"
#include "cli/help.hpp"
#include "cli/version.hpp"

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

void define(CLI::App& app, const CommandSpec& spec) {
  CLI::App& command = *app.add_subcommand(spec.name);
  if (!spec.inputs.empty()) command.add_option("INPUT")->expected(0, -1)->allow_extra_args();
  for (const OptionSpec* option : spec.options()) {
    CLI::Option* added = option->value.empty()
                             ? command.add_flag(option->names)->disable_flag_override()
                             : command.add_option(option->names);
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

[[noreturn]] void refuse_command(const std::vector<CommandSpec>& specs, const std::string& word) {
  std::vector<std::string> names;
  std::ranges::transform(specs, std::back_inserter(names), &CommandSpec::name);
  const auto meant = nearest_to(
      word, word.starts_with('-') ? std::vector<std::string>{"--help", "--version"} : names);
  fail_usage("{}; {}", word.empty() ? "no command was given" : word + ": no such command",
             meant ? "did you mean " + *meant + "?" : "the commands are " + join(names, ", "));
}

/// Either a flag was given a value, or the last option lacks its own.
[[noreturn]] void refuse_value(const std::vector<CommandSpec>& specs, std::span<char*> arguments) {
  const auto spec = std::ranges::find(specs, std::string_view(arguments[0]), &CommandSpec::name);
  const auto takes_value = [&](const std::string& name) {
    return spec != specs.end() &&
           std::ranges::any_of(spec->options(), [&](const OptionSpec* option) {
             return option->long_name() == name && !option->value.empty();
           });
  };
  for (const std::string argument : arguments) {
    const std::string name = argument.substr(0, argument.find('='));
    if (name.starts_with("--") && name != argument && !takes_value(name))
      fail_usage("{}: it takes no value; see --help", name);
  }
  fail_usage("{}: it needs a value; see --help", arguments.back());
}

[[noreturn]] void refuse_option(const CommandSpec& spec, const std::string& word) {
  std::vector<std::string> names{"--help"};
  for (const OptionSpec* option : spec.options()) names.push_back(option->long_name());
  const auto meant =
      word.starts_with('-') ? nearest_to(word.substr(0, word.find('=')), names) : std::nullopt;
  fail_usage("{}: {} has no such option; {}", word, spec.name,
             meant ? "did you mean " + *meant + "?" : "see 'cudakit " + spec.name + " --help'");
}

void apply(const OptionSpec& option, const std::string& source, const std::string& value,
           Request& request) {
  try {
    option.apply(request, value);
  } catch (const std::invalid_argument& error) {
    fail_usage("{} {}: {}", source, value.empty() ? "''" : value, error.what());
  }
}

/// Of an option that is applied once, however often it was given.
std::string value_of(const OptionSpec& option, const CLI::Option& parsed, Request& request) {
  if (option.takes_a_list()) return unshield(join(parsed.results(), ","));
  std::string last = unshield(parsed.results().back());
  if (parsed.count() > 1) {
    request.warnings.push_back(
        fmt::format("{} was given {} times; {}", option.long_name(), parsed.count(),
                    option.value.empty() ? "once is enough" : "the last, " + last + ", counts"));
  }
  return last;
}

void collect(const CLI::App& command, const CommandSpec& spec, Request& request) {
  std::map<const CLI::Option*, const OptionSpec*> given;
  for (const OptionSpec* option : spec.options()) {
    const std::string name = option->long_name();
    const std::string fallback =
        option->environment.empty() ? "" : from_environment(option->environment.c_str());
    if (command.count(name) > 0) {
      if (!option->needs.empty() && command.count(option->needs) == 0)
        fail_usage("{} has no effect without {}", name, option->needs);
      given[command.get_option(name)] = option;
    } else if (!fallback.empty()) {
      apply(*option, "$" + option->environment, fallback, request);
    }
  }
  // In the order given, so that the last of two opposites wins.
  std::map<const CLI::Option*, std::size_t> uses;
  for (const CLI::Option* parsed : command.parse_order()) {
    const auto found = given.find(parsed);
    if (found == given.end()) continue;
    const OptionSpec& option = *found->second;
    const std::size_t use = uses[parsed]++;
    if (option.repeats) {
      apply(option, option.long_name(), unshield(parsed->results().at(use)), request);
    } else if (use + 1 == parsed->count()) {
      apply(option, option.long_name(), value_of(option, *parsed, request), request);
    }
  }
  if (spec.inputs.empty()) return;
  for (const std::string& input : command.get_option("INPUT")->results()) {
    request.inputs.push_back(unshield(input));
  }
}

}  // namespace

std::string flag_for(std::string_view option) {
  if (option == "output" || option == "recursive") return fmt::format("-{}", option[0]);
  if (option == "define") return "-D";
  if (option == "include") return "-I";
  std::string flag = "--" + std::string(option);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::string parse_arguments(const std::vector<CommandSpec>& commands, std::span<char*> arguments,
                            Request& request) {
  CLI::App app;
  app.set_version_flag("--version", "");
  app.require_subcommand(0, 1)->allow_extras();
  for (const CommandSpec& spec : commands) define(app, spec);
  const auto spec_of = [&](const CLI::App* command) -> const CommandSpec& {
    return *std::ranges::find(commands, command->get_name(), &CommandSpec::name);
  };

  std::vector<std::string> reversed = shield(arguments);
  if (!reversed.empty() && reversed[0] == "help") {
    reversed.erase(reversed.begin());
    reversed.emplace_back("--help");
  }
  std::ranges::reverse(reversed);
  try {
    app.parse(reversed);
  } catch (const CLI::CallForVersion&) {
    return describe_version();
  } catch (const CLI::CallForHelp&) {
    const Style style = style_of(STDOUT_FILENO);
    if (!app.get_subcommands().empty())
      return format_help(spec_of(app.get_subcommands()[0]), style);
    if (const auto words = app.remaining(); !words.empty() && !words[0].starts_with('-'))
      refuse_command(commands, unshield(words[0]));
    return format_help(commands, style);
  } catch (const CLI::ArgumentMismatch&) {
    refuse_value(commands, arguments);
  } catch (const CLI::ParseError& error) {
    fail_usage("{}; see --help", error.what());
  }

  const std::vector<std::string> before = app.remaining();
  if (app.get_subcommands().empty())
    refuse_command(commands, before.empty() ? "" : unshield(before[0]));
  const CLI::App& command = *app.get_subcommands()[0];
  if (!before.empty() && !before[0].starts_with('-')) refuse_command(commands, unshield(before[0]));
  if (!before.empty()) fail_usage("{}: options come after the command", unshield(before[0]));
  request.json =
      command.count("--json") > 0;  // Known first, so that a wrong value is reported in it.
  request.command = command.get_name();
  if (const auto unknown = command.remaining(); !unknown.empty())
    refuse_option(spec_of(&command), unshield(unknown[0]));
  collect(command, spec_of(&command), request);
  const auto dashes = std::ranges::find(arguments, std::string_view("--"));
  if (dashes != arguments.end())
    request.inputs_after_dashes = static_cast<std::size_t>(arguments.end() - dashes - 1);
  return "";
}

}  // namespace cudakit::cli
