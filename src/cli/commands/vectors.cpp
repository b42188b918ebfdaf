#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "api/elementwise.hpp"
#include "api/reduce.hpp"
#include "api/vector_run.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/environment.hpp"
#include "cli/first_steps.hpp"
#include "cli/outcome.hpp"
#include "cli/progress.hpp"
#include "ops/commands.hpp"
#include "report/plot/distribution_svg.hpp"

namespace cudakit::cli {
namespace {

VectorOutput output_of(const Request& request) {
  const bool binary = request.out_format.value_or(VectorFormat::text) != VectorFormat::text;
  const bool to_terminal =
      (request.output.empty() || request.output == "-") && isatty(STDOUT_FILENO) != 0;
  if (request.json && request.output.empty()) {
    if (request.out_format)
      fail_usage("--out-format with --json needs -o FILE: the report takes stdout");
    return {};
  }
  if (binary && to_terminal && !request.options.dry_run) {
    fail_usage("--out-format: stdout is a terminal; redirect it, or give -o FILE");
  }
  if (!request.output.empty()) return {request.output, request.out_format};
  return {"-", request.out_format, !request.out_format && (request.generate || to_terminal)};
}

/// Whether the job is long enough for streams that run side by side to repay their slower start.
bool gains_from_streams(const Request& request) {
  const Options& options = request.options;
  if (options.streams != 0) return options.streams > 1;
  if (request.generate) return options.chunk_bytes != 0 || options.host_memory;
  return std::ranges::any_of(request.inputs, [](const std::string& path) {
    std::error_code of_a_pipe;  // Which counts as the largest size.
    return std::filesystem::file_size(path, of_a_pipe) > std::uintmax_t{256} << 20;
  });
}

/// Every input is open at once, and a stack of frames may have more than the usual limit.
void allow_many_files() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

void check_plot(const Request& request) {
  if (!extension_of(request.plot).empty() && extension_of(request.plot) != ".svg")
    fail_usage("--plot {}: a plot is SVG; name it .svg", request.plot);
  if (descriptor_named_by(request.plot) == STDOUT_FILENO)
    fail_usage("--plot {}: the results take stdout; write to a file", request.plot);
  const auto target = identify_file(request.plot);
  for (const std::string& input : request.inputs) {
    if (target && identify_file(input) == target)
      fail_usage("--plot {}: that would replace the input; choose another name", request.plot);
  }
  const auto real = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  if (!request.output.empty() && real(request.plot) == real(request.output))
    fail_usage("--plot and -o name the same file");
  check_writable(request.plot);
}

void write_plot(const Request& request, const Report& report, Logger& logger) {
  if (report.vectors.size() > plot::most_distributions) {
    logger.write(
        LogLevel::warning,
        fmt::format("--plot: only the first {} of {} are drawn; choose with --tensor or --column",
                    plot::most_distributions, report.vectors.size()));
  }
  write_file(request.plot, bytes_of(plot::distribution_svg(report)),
             {as_private_as(request.vectors, {}).permissions});
}

/// `output` is where the values go, if anywhere.
void prepare(Request& request, Logger& logger, const VectorOutput& output) {
  if (!gains_from_streams(request)) expect_one_stream();
  if (request.inputs.size() > 2) allow_many_files();
  VectorInput& input = request.vectors;
  input.paths = request.inputs;
  if (request.generate) {
    request.generated.dtype = std::exchange(input.dtype, std::nullopt).value_or(DType::f32);
    input.generated = request.generated;
  }
  // Values on the terminal would tangle with a status line.
  if (output.path != "-" || isatty(STDOUT_FILENO) == 0 || output.preview) {
    show_progress(request, logger, describe_vector_progress);
  }
}

}  // namespace

int run_elementwise(Request& request, Logger& logger) {
  VectorOutput output = output_of(request);
  if (request.generate && isatty(STDOUT_FILENO) != 0) output.label = label_with_inputs(request);
  prepare(request, logger, output);
  const auto forms = forms_of(request.command);
  const Operation& form = request.scalar ? forms.back() : forms.front();
  if (!request.scalar && !form.scalar.name.empty())
    fail_usage("{} needs --{} {}", form.command, form.scalar.name, form.scalar.symbol);
  const Formula formula{form.op, request.scalar.value_or(Scalar{}), request.weighted,
                        request.out_dtype};
  const Report report = elementwise(formula, request.vectors, output, request.options);
  const int code = present(request, report, logger);
  if (const std::string next = suggest_next(request, report);
      code == 0 && !report.dry_run && !next.empty())
    logger.write(LogLevel::info, "try      " + next);
  return code;
}

int run_reduce(Request& request, Logger& logger) {
  VectorOutput output = request.statistics.axes.empty() ? VectorOutput{} : output_of(request);
  output.preview = false;
  prepare(request, logger, output);
  if (!request.plot.empty()) {
    check_plot(request);
    request.statistics.bins = plot::distribution_bins;
  }
  const Report report =
      reduce_files(request.vectors, request.statistics, output, request.labelled, request.options);
  if (!request.plot.empty() && !report.dry_run && report.verified.value_or(true))
    write_plot(request, report, logger);
  return present(request, report, logger);
}

}  // namespace cudakit::cli
