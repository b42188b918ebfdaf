#include "cli/spec/spec.hpp"

#include "base/text/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/spec/groups.hpp"

namespace cudakit::cli {

std::vector<std::string> OptionSpec::each_name() const {
  const auto parts = split(names, ',');
  return {parts.begin(), parts.end()};
}

std::string OptionSpec::synopsis() const {
  return join(each_name(), ", ") + (value.empty() ? "" : " " + value);
}

std::vector<const OptionSpec*> CommandSpec::options() const {
  std::vector<const OptionSpec*> all;
  for (const GroupSpec& group : groups) {
    for (const OptionSpec& option : group.options) all.push_back(&option);
  }
  return all;
}

std::vector<CommandSpec> command_specs() {
  std::vector<CommandSpec> commands = vector_commands();
  commands.insert(commands.end(), {image_command(),
                                   sweep_command(),
                                   compare_command(),
                                   {"devices",
                                    run_devices,
                                    "List the GPUs and the CPU, or say why there is no GPU",
                                    "[--json]",
                                    "",
                                    {log_group()},
                                    {"devices"}}});
  return commands;
}

}  // namespace cudakit::cli
