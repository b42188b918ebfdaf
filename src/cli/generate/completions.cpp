#include <fmt/format.h>

#include <algorithm>

#include "base/text/text.hpp"
#include "cli/generate/formats.hpp"

namespace cudakit::cli {
namespace {

/// On one line, without a list that follows it, and with a backslash before each of `special`.
std::string short_help(const std::string& help, std::string_view special) {
  std::string text;
  for (const char character : help.substr(0, help.find("\n  "))) {
    if (special.find(character) != std::string_view::npos) text += '\\';
    text += character == '\n' ? ' ' : character;
  }
  return text;
}

std::string bash_case(const CommandSpec& command) {
  std::string cases;
  std::vector<std::string> names{"--help"};
  for (const OptionSpec* option : command.options()) {
    names.push_back(option->long_name());
    if (option->value.empty()) continue;
    std::string action = fmt::format("words='{}' paths=", join(option->suggestions, " "));
    if (option->takes_a_list()) action += R"( listed=${current%"${current##*,}"})";
    if (option->value == "FILE") action = ":";
    if (option->value == "DIR") action = "paths=dirnames";
    cases += fmt::format("        {}) {} ;;\n", join(option->each_name(), "|"), action);
  }
  return fmt::format(
      "    {})\n      case $previous in\n{}        *) [[ $current == -* ]] && words='{}' || "
      "words='{}' ;;\n      esac ;;\n",
      command.name, cases, join(names, " "), join(command.suggestions, " "));
}

std::string zsh_case(const CommandSpec& command) {
  std::string text =
      fmt::format("  {})\n    _arguments -S '--help[Show the options]'", command.name);
  for (const OptionSpec* option : command.options()) {
    std::string action =
        option->suggestions.empty() ? " " : "(" + join(option->suggestions, " ") + ")";
    if (option->takes_a_list() && !option->suggestions.empty())
      action = "_sequence compadd - " + join(option->suggestions, " ");
    if (option->value == "FILE") action = "_files";
    if (option->value == "DIR") action = "_files -/";
    for (std::string name : option->each_name()) {
      if (!option->value.empty()) name += name.starts_with("--") ? "=" : "+";
      text += " \\\n      " +
              shell_quoted(fmt::format(
                  "{}{}[{}]{}", option->repeats ? "*" : "", name, short_help(option->help, "[]"),
                  option->value.empty() ? "" : fmt::format(":{}:{}", option->value, action)));
    }
  }
  if (!command.inputs.empty()) {
    text += fmt::format(" \\\n      '*:input:{{compadd -- {}; _files}}'",
                        join(command.suggestions, " "));
  }
  return text + " ;;\n";
}

}  // namespace

std::string bash_completion(const Commands& commands) {
  std::string cases;
  std::string names;
  for (const CommandSpec& command : commands) {
    cases += bash_case(command);
    names += command.name + " ";
  }
  return fmt::format(R"sh(_cudakit() {{
  local current=$2 previous=$3 words='' listed='' paths=default
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  ((COMP_CWORD == 1)) && words='{}--help --version' paths='' || case ${{COMP_WORDS[1]}} in
{}  esac
  mapfile -t COMPREPLY < <(compgen -P "$listed" -W "$words" -- "${{current#"$listed"}}")
  [[ -z $paths ]] || compopt -o "$paths" 2>/dev/null
}}
complete -F _cudakit cudakit
)sh",
                     names, cases);
}

std::string zsh_completion(const Commands& commands) {
  std::string names;
  std::string cases;
  for (const CommandSpec& command : commands) {
    names += "\n    " + shell_quoted(command.name + ":" + command.summary);
    cases += zsh_case(command);
  }
  return fmt::format(R"sh(#compdef cudakit
if ((CURRENT == 2)); then
  local -a subcommands=({})
  _describe command subcommands
  [[ $PREFIX != -* ]] || compadd -- --help --version
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                     names, cases);
}

std::string fish_completion(const Commands& commands) {
  std::string text = R"sh(function __cudakit_value
  commandline -ct | string replace -r '^--[^=]*=' ''
end
function __cudakit_list
  printf '%s\n' (__cudakit_value | string replace -r '[^,]*$' '')$argv
end
complete -c cudakit -l help -d 'Show the options'
complete -c cudakit -n __fish_use_subcommand -l version -d 'Show the version'
)sh";
  for (const CommandSpec& command : commands) {
    text += fmt::format("complete -c cudakit -f -n __fish_use_subcommand -a {} -d '{}'\n",
                        command.name, short_help(command.summary, "'"));
    // Not any word so far: "sweep add" is no "add".
    const std::string start = fmt::format(
        "complete -c cudakit -n 'test (commandline -opc)[2] = {} 2>/dev/null'", command.name);
    if (!command.suggestions.empty())
      text += fmt::format("{} -a '{}'\n", start, join(command.suggestions, " "));
    for (const OptionSpec* option : command.options()) {
      text += start;
      for (const std::string& name : option->each_name())
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (option->value == "FILE") {
        text += " -r -F";
      } else if (option->value == "DIR") {
        text += " -x -a '(__fish_complete_directories (__cudakit_value))'";
      } else if (option->takes_a_list()) {
        text += fmt::format(" -x -a '(__cudakit_list {})'", join(option->suggestions, " "));
      } else if (!option->value.empty()) {
        text += fmt::format(" -x -a '{}'", join(option->suggestions, " "));
      }
      text += fmt::format(" -d '{}'\n", short_help(option->help, "'"));
    }
  }
  return text;
}

}  // namespace cudakit::cli
