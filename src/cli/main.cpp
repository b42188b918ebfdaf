#include <unistd.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/output_file.hpp"

#include "cli/console.hpp"
#include "cli/environment.hpp"
#include "cli/image_command.hpp"
#include "cli/lab_commands.hpp"
#include "cli/logger.hpp"
#include "cli/parse.hpp"
#include "cli/signals.hpp"
#include "cli/vector_command.hpp"
#include "report/json.hpp"
#include "report/text.hpp"

namespace cudakit::cli {
namespace {

void list_devices(const Request& request) {
  const gpu::Census census = gpu::take_census();
  std::vector<gpu::Properties> gpus(static_cast<std::size_t>(census.count));
  std::ranges::generate(gpus, [index = 0]() mutable { return gpu::properties_of(index++); });
  request.json ? print(to_json(census, gpus)) : print(describe_devices(census, gpus));
}

Report perform(Request& request, Logger& logger) {
  if (request.json && descriptor_named_by(request.output) == STDOUT_FILENO) {
    fail_usage("-o {} and --json both need stdout; write to a file", request.output);
  }
  return request.command == "brighten-image" ? brighten_images(request, logger)
                                             : compute_vectors(request, logger);
}

int present(const Request& request, const Report& report, Logger& logger) {
  const bool wrong = !report.verified.value_or(true);
  const std::string error = wrong ? "verification failed: " + report.mismatch : "";
  const auto failures = std::ranges::count(report.files, FileStatus::failed, &FileReport::status);
  const bool only_file_failed = failures == 1 && report.files.size() == 1;  // Its error says all.
  if (!report.dry_run && !only_file_failed) {
    for (const std::string& line : describe_run(report)) logger.write(LogLevel::info, line);
  }
  if (wrong) logger.write(LogLevel::error, error);

  if (request.json) {
    print(to_json(report, error, request.verbose));
  } else if (report.dry_run) {
    print(describe_plan(report, request.verbose));
  } else if (report.vector && !wrong) {
    for (const Value& value : report.vector->values) print(value.text + "\n");
  }
  if (wrong) return exit_wrong_result;
  return failures > 0 ? static_cast<int>(ErrorKind::data) : 0;
}

int present(const Request& request, const Error& error, Logger& logger) {
  die_if_pipe_closed();
  logger.write(LogLevel::error, error.what());
  if (request.json) {
    const Report bare{.command = request.command};
    // Unchecked: the failure may be that stdout cannot be written.
    std::fputs(
        to_json(error.report() != nullptr ? *error.report() : bare, error.what(), false).c_str(),
        stdout);
  }
  return static_cast<int>(error.kind());
}

int run(std::span<char*> arguments) {
  handle_signals();
  Logger logger;
  Request request;
  try {
    if (const std::string help = parse_arguments(arguments, request); !help.empty()) {
      print(help);
      return 0;
    }
    logger.configure(request);
    if (request.command == "devices") {
      list_devices(request);
      return 0;
    }
    request.options.log = [&](LogLevel level, std::string_view line) {
      if (level == LogLevel::error && request.output == "-") die_if_pipe_closed();
      logger.write(level, line);
    };
    if (const std::string cache = user_folder("XDG_CACHE_HOME", ".cache"); !cache.empty()) {
      request.options.winners_file = cache + "/cudakit/winners.tsv";
    }
    if (request.command == "sweep") return run_sweep(request, logger);
    if (request.command == "compare") return run_compare(request, logger);
    return present(request, perform(request, logger), logger);
  } catch (const Error& error) {
    return present(request, error, logger);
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
