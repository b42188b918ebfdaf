// A command, as the user would type it, and the shell command that builds it for each set of
// values.
#include <algorithm>
#include <filesystem>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/text/text.hpp"
#include "ops/operations.hpp"
#include "sweep/subjects/program/program.hpp"

namespace cudakit::sweep {
namespace {

namespace fs = std::filesystem;

/// Each {NAME} becomes its value. A shell's own ${NAME} stays.
std::string with_values(std::string_view text, const std::vector<Setting>& settings) {
  std::string result;
  while (!text.empty()) {
    const auto found = std::ranges::find_if(settings, [&](const Setting& each) {
      return text.starts_with("{" + each.name + "}") && !result.ends_with('$');
    });
    result += found != settings.end() ? found->value : text.substr(0, 1);
    text.remove_prefix(found != settings.end() ? found->name.size() + 2 : 1);
  }
  return result;
}

std::string find_executable(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  if (is_path && is_executable(name)) return fs::absolute(name);
  if (std::string found = is_path ? "" : find_on_path(name); !found.empty()) return found;
  const std::string quoted = shell_quoted(name);
  if (is_executable(name))
    fail("{0}: it is not on the PATH; give it as 'sweep -- ./{1}'", name, quoted);
  if (identify_file(name)) {
    fail("{}: it is not executable; give the program that runs it, as in 'sweep -- {} {}'", name,
         extension_of(name) == ".py" ? "python3" : "sh", quoted);
  }
  if (std::ranges::count(operations, name, &Operation::command) > 0)
    fail("{0}: there is no such program; for cudakit's own, write 'sweep {0}'", name);
  if (name.find(' ') != std::string::npos)
    fail("{}: there is no such program; give the command without quotes, or after 'sh -c'", name);
  fail("{}: there is no such program; build it first, or give its build command with @build", name);
}

/// In the words of make and of ninja.
bool had_nothing_to_do(const ProgramResult& build) {
  const std::string last = build.lines.empty() ? "" : build.lines.back();
  return build.lines.size() < 3 &&
         std::ranges::any_of(
             std::array{"is up to date", "Nothing to be done", "no work to do"},
             [&](const char* words) { return last.find(words) != std::string::npos; });
}

class Command final : public Program {
 public:
  Command(const KernelOptions& options, Log& log) : options_(options), log_(log) {
    for (const auto& [name, values] : options.defines) {
      const auto uses_it = [name = name](const std::string& text) {
        return with_values(text, {{name, ""}}) != text;
      };
      if (!uses_it(options.build) && std::ranges::none_of(options.command, uses_it))
        fail_usage("@define {0}: write {{{0}}} for its value, in @build or the arguments", name);
      // No quoting is right both inside the user's quotes and outside them.
      for (const std::string& value : values) {
        if (uses_it(options.build) && !value.empty() && shell_quoted(value) != value)
          fail_usage("@define {}={}: the shell of @build would not take that as text", name, value);
      }
    }
  }

  Build build(const Changes& changes) override {
    Build build;
    for (const std::string& word : options_.command)
      build.invocation.arguments.push_back(with_values(word, changes.macros));
    std::string& executable = build.invocation.arguments[0];
    const std::string script = with_values(options_.build, changes.macros);
    if (script != last_script_) {
      std::error_code absent;
      const auto written = fs::last_write_time(executable, absent);
      const ProgramResult result = run_program({{"/bin/sh", "-c", script}});
      const bool is_untouched =
          !absent && is_binary(executable) && written == fs::last_write_time(executable, absent);
      const bool is_stale = !last_script_.empty() && (is_untouched || had_nothing_to_do(result));
      last_script_ = script;
      if (result.status != 0) return failed(result);
      if (is_stale) {
        log_.warn(
            phrase("@build seems to have built nothing for another value. If it should have, give "
                   "make -B"));
      }
    }
    try {
      executable = find_executable(executable);
    } catch (const Error& error) {
      build.error = error.what();
    }
    return build;
  }

  Build build_own(const Changes& changes) override {
    Build own = build(changes);
    for (const std::string& line : own.messages) log_.write(LogLevel::notice, "build: {}", line);
    if (!own.error.empty())
      fail("{}{}", last_script_.empty() ? "" : phrase("@build {}: ", last_script_), own.error);
    return own;
  }

 private:
  static Build failed(const ProgramResult& result) {
    constexpr std::ptrdiff_t most_shown = 20;
    const std::vector<std::string>& lines = result.lines;
    const auto error = std::ranges::find_if(lines, [](const std::string& line) {
      return lower_case(line).find("error") != std::string::npos;
    });
    return {
        {{lines.end() - std::min(most_shown, std::ssize(lines)), lines.end()},
         error != lines.end() ? *error : fmt::format("it exited with status {}", result.status)}};
  }

  const KernelOptions& options_;
  Log& log_;
  std::string last_script_;
};

}  // namespace

bool is_binary(const std::string& path) {
  return identify_file(path) && text_of(InputFile(path).peek(4)) == "\177ELF";
}

std::unique_ptr<Program> open_command(const KernelOptions& options, Log& log) {
  return std::make_unique<Command>(options, log);
}

}  // namespace cudakit::sweep
