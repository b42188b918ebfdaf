#include <unistd.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/files/input_file.hpp"
#include "base/files/output_file.hpp"
#include "base/text/text.hpp"
#include "base/threads/stopwatch.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/environment.hpp"
#include "cli/outcome.hpp"
#include "ops/commands.hpp"
#include "report/plot/sweep_svg.hpp"
#include "report/sweep_csv.hpp"
#include "report/sweep_text.hpp"
#include "report/sweep_tsv.hpp"
#include "sweep/report_file.hpp"
#include "sweep/rows.hpp"

namespace cudakit::cli {
namespace {

/// A file that a sweep writes. It is opened first, so that a bad path costs no work.
class Export {
 public:
  Export(const char* option, const std::string& path, const Request& request) {
    if (path.empty()) return;
    takes_stdout_ = descriptor_named_by(path) == STDOUT_FILENO;
    if (takes_stdout_ && request.json)
      fail_usage("{} {} and --json both need stdout; write to a file", option, path);
    if (const auto target = identify_file(path);
        target && std::ranges::count(request.inputs, target, identify_file) > 0) {
      fail_usage("{} {}: that would replace a file that is swept; choose another name", option,
                 path);
    }
    if (request.options.dry_run) {
      check_writable(path);
    } else {
      file_.emplace(path);
    }
  }

  [[nodiscard]] bool takes_stdout() const { return takes_stdout_ && file_; }

  /// A failure is noted in the report, which is still worth showing.
  void write(std::string (*format)(const sweep::SweepReport&), sweep::SweepReport& report) {
    if (!file_) return;
    try {
      file_->write(bytes_of(format(report)));
      file_->commit();
    } catch (const Error& error) {
      report.error = error.what();
    }
  }

 private:
  std::optional<OutputFile> file_;
  bool takes_stdout_ = false;
};

void show_status_on_a_terminal(Request& request, Logger& logger) {
  if (request.quiet || isatty(STDERR_FILENO) == 0) return;
  request.sweep.show_status = [&logger, watch = Stopwatch(),
                               next_ms = 0.0](std::string_view status) mutable {
    if (watch.milliseconds() < next_ms) return;
    next_ms = watch.milliseconds() + 50;
    logger.show_status(status);
  };
}

std::size_t count_of(const sweep::SweepReport& report, sweep::RowStatus status) {
  return static_cast<std::size_t>(std::ranges::count(report.rows, status, &sweep::Row::status));
}

/// Off a terminal, stdout has the table alone, and the words around it go to the log.
void show(const sweep::SweepReport& report, const Request& request, bool stdout_is_taken,
          Logger& logger) {
  const bool on_terminal = isatty(STDOUT_FILENO) != 0;
  for (const std::string& line : describe_subject(report)) {
    report.dry_run && !request.json && on_terminal ? print(line + "\n")
                                                   : logger.write(LogLevel::info, line);
  }
  if (request.json) return print(to_json(report, logger.warnings()));
  if (stdout_is_taken) return;
  if (on_terminal) return print(describe_sweep(report, style_of(STDOUT_FILENO)));
  print(to_tsv(report));
  for (const std::string& sentence : report.advice)
    logger.write(LogLevel::info, "advice   " + sentence);
}

/// What follows "--" is a command, or with --run the program's arguments. A .cu file is neither.
void take_inputs(Request& request) {
  const std::vector<std::string>& inputs = request.inputs;
  sweep::KernelOptions& kernel = request.sweep.kernel;
  const std::vector<std::string> operations = operation_names();
  const auto refuse = [&] {
    fail_usage("sweep takes one of {}, a .cu file, or a command after --", join(operations, ", "));
  };
  if (inputs.empty() || inputs[0].empty()) refuse();
  const bool has_source = extension_of(inputs[0]) == ".cu" || extension_of(inputs[0]) == ".cuh";
  if (request.inputs_after_dashes == inputs.size() && !has_source) {
    if (kernel.run) fail_usage("--run builds a .cu file; for a command, leave it out");
    kernel.command = inputs;
    return;
  }
  if (inputs.size() > 1 && std::ranges::count(operations, inputs[0]) > 0) refuse();
  const std::size_t for_the_program = std::min(request.inputs_after_dashes, inputs.size() - 1);
  const auto end = inputs.end() - static_cast<std::ptrdiff_t>(for_the_program);
  if (for_the_program > 0 && !kernel.run && has_source)
    fail_usage("{}: a program's arguments need --run", *end);
  request.sweep.subject = inputs[0];
  kernel.more_sources.assign(inputs.begin() + 1, end);
  kernel.command.assign(end, inputs.end());
}

}  // namespace

int run_sweep(Request& request, Logger& logger) {
  take_inputs(request);
  const std::string& patch_path = request.sweep.kernel.patch_path;
  const std::array paths{request.csv, request.plot, patch_path};
  for (const std::string& path : paths) {
    if (!path.empty() && std::ranges::count(paths, path) > 1)
      fail_usage("two of --csv, --plot and --patch name the same file");
  }
  if (!request.plot.empty() && !extension_of(request.plot).empty() &&
      extension_of(request.plot) != ".svg") {
    fail_usage("--plot {}: a plot is an SVG; name it .svg", request.plot);
  }
  Export csv("--csv", request.csv, request);
  Export plot("--plot", request.plot, request);
  Export patch("--patch", patch_path, request);
  expect_one_stream();
  show_status_on_a_terminal(request, logger);

  sweep::SweepReport report = sweep::run_sweep(request.sweep, request.options);
  logger.end_status();
  csv.write(to_csv, report);
  plot.write(to_svg, report);
  patch.write([](const sweep::SweepReport& swept) { return swept.patch; }, report);
  const std::size_t wrong = count_of(report, sweep::RowStatus::wrong);
  if (report.error.empty()) report.error = sweep::describe_wrong_rows(report);
  if (report.error.empty() && !report.rows.empty() && count_of(report, sweep::RowStatus::ok) == 0)
    report.error = "no row could be run";

  show(report, request, csv.takes_stdout() || plot.takes_stdout() || patch.takes_stdout(), logger);
  if (report.error.empty()) return 0;
  logger.write(LogLevel::error, report.error);
  return wrong > 0 ? exit_wrong_result : static_cast<int>(ErrorKind::data);
}

int run_compare(Request& request, Logger& logger) {
  if (request.inputs.size() != 2)
    fail_usage("compare takes two reports of 'cudakit sweep --json': OLD.json NEW.json");
  if (request.inputs[0] == "-" && request.inputs[1] == "-")
    fail_usage("compare: stdin (-) can be read only once");
  const sweep::SweepReport before = sweep::load_report(request.inputs[0]);
  const sweep::Comparison comparison =
      sweep::compare(before, sweep::load_report(request.inputs[1]), request.threshold);
  for (const std::string& warning : comparison.warnings) logger.write(LogLevel::warning, warning);
  if (request.json) {
    print(to_json(comparison, logger.warnings()));
  } else if (isatty(STDOUT_FILENO) != 0) {
    print(describe_comparison(comparison, style_of(STDOUT_FILENO)));
  } else {
    print(to_tsv(comparison));
  }
  const auto regressions = static_cast<std::size_t>(
      std::ranges::count_if(comparison.changes, &sweep::Change::is_regression));
  if (regressions == 0) return 0;
  logger.write(LogLevel::error, fmt::format("{} in {}", counted(regressions, "regression"),
                                            counted(comparison.changes.size(), "row")));
  return exit_wrong_result;
}

}  // namespace cudakit::cli
