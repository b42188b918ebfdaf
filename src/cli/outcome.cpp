#include "cli/outcome.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <unordered_set>

#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "report/json.hpp"
#include "report/statistics_text.hpp"
#include "report/text.hpp"

namespace cudakit::cli {
namespace {

/// The library does not know of the warnings that the command line gave.
std::string json_of(Report report, const std::string& error, bool verbose, const Request& request,
                    Logger& logger) {
  std::unordered_set<std::string> known(report.warnings.begin(), report.warnings.end());
  std::vector<std::string> own;
  // After wrong usage, the request's have not reached the logger.
  for (const std::vector<std::string>& warnings : {request.warnings, logger.warnings()}) {
    std::ranges::copy_if(warnings, std::back_inserter(own),
                         [&](const std::string& each) { return known.insert(each).second; });
  }
  report.warnings.insert(report.warnings.begin(), own.begin(), own.end());
  return to_json(report, error, verbose);
}

}  // namespace

int present(const Request& request, const Report& report, Logger& logger) {
  const bool wrong = !report.verified.value_or(true);
  const std::string error =
      wrong ? "verification failed: " + report.mismatch : describe_non_finite(report);
  const auto failures = std::ranges::count(report.files, FileStatus::failed, &FileReport::status);
  const bool only_file_failed = failures == 1 && report.files.size() == 1;  // Its error says all.
  if (!report.dry_run && !only_file_failed) {
    const bool is_brief = report.files.size() == 1 && report.files[0].status == FileStatus::ok &&
                          !request.verbose && report.image && report.image->passed_over == 0;
    for (const std::string& line : is_brief ? describe_one_file(report) : describe_run(report))
      logger.write(LogLevel::info, line);
  }

  if (request.json) {
    print(json_of(report, error, request.verbose, request, logger));
  } else if (report.dry_run) {
    print(describe_plan(report, request.verbose));
  } else if (!wrong) {
    print(describe_statistics(report, request.labelled, isatty(STDOUT_FILENO) != 0));
  }
  if (!error.empty()) {
    logger.write(LogLevel::error, error);  // Last, where a long table leaves it in sight.
    return exit_wrong_result;
  }
  return failures > 0 ? static_cast<int>(ErrorKind::data) : 0;
}

int present(const Request& request, const Error& error, Logger& logger) {
  die_if_pipe_closed();
  logger.write(LogLevel::error, error.what());
  if (request.json) {
    const Report bare{.command = request.command};
    // Unchecked: the failure may be that stdout cannot be written.
    std::fputs(json_of(error.report() != nullptr ? *error.report() : bare, error.what(), false,
                       request, logger)
                   .c_str(),
               stdout);
  }
  return static_cast<int>(error.kind());
}

}  // namespace cudakit::cli
