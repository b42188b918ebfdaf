#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/environment.hpp"
#include "base/errors.hpp"
#include "base/files/folders.hpp"
#include "base/files/output_file.hpp"
#include "cli/console.hpp"
#include "cli/outcome.hpp"
#include "cli/parse.hpp"
#include "cli/signals.hpp"
#include "sweep/launch/agent_file.hpp"
#include "sweep/launch/protocol.hpp"

namespace cudakit::cli {
namespace {

/// A closed stream's number would go to the next file opened, and with it all that is printed.
/// Opened the wrong way round, the stand-in fails as the closed stream would.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) >= 0) continue;
    if (open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) != stream)
      std::_Exit(static_cast<int>(ErrorKind::data));
  }
}

void connect_to_the_process(Request& request, Logger& logger) {
  logger.configure(request);
  if (request.json && descriptor_named_by(request.output) == STDOUT_FILENO) {
    fail_usage("-o {} and --json both need stdout; write to a file", request.output);
  }
  request.options.log = [&](LogLevel level, std::string_view line) {
    if (level == LogLevel::error && request.output == "-") die_if_pipe_closed();
    logger.write(level, line);
  };
  if (const std::string cache = user_folder("XDG_CACHE_HOME", ".cache"); !cache.empty()) {
    request.options.winners_file = cache + "/winners.tsv";
  }
}

int run(std::span<char*> arguments) {
  occupy_closed_streams();
  handle_signals();
  spell_options_with(flag_for);
  Logger logger;
  Request request;
  try {
    if (const std::string agent = from_environment(sweep::agent::host_variable); !agent.empty()) {
      sweep::host_agent(agent);
      return 0;
    }
    const std::vector<CommandSpec> commands = command_specs();
    if (const std::string help = parse_arguments(commands, arguments, request); !help.empty()) {
      print(help);
      return 0;
    }
    connect_to_the_process(request, logger);
    return std::ranges::find(commands, request.command, &CommandSpec::name)->run(request, logger);
  } catch (const Error& error) {
    return present(request, error, logger);
  } catch (const std::bad_alloc&) {
    return present(
        request,
        Error(ErrorKind::data, "out of memory: the job is larger than this process may hold"),
        logger);
  } catch (const std::exception& error) {
    return present(request, Error(ErrorKind::data, error.what()), logger);
  }
}

}  // namespace
}  // namespace cudakit::cli

int main(int count, char** arguments) {
  const int code =
      cudakit::cli::run(std::span(arguments, static_cast<std::size_t>(count)).subspan(1));
  std::fflush(stdout);
  cudakit::cli::die_if_stopped();
  return code;
}
