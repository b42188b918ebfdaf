#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "api/elementwise.hpp"
#include "base/errors.hpp"
#include "cli/commands/commands.hpp"
#include "cli/environment.hpp"
#include "cli/outcome.hpp"
#include "cli/progress.hpp"
#include "ops/commands.hpp"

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

/// `output` is where the values go, if anywhere.
void prepare(Request& request, Logger& logger, const VectorOutput& output) {
  if (!gains_from_streams(request)) expect_one_stream();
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
  const VectorOutput output = output_of(request);
  prepare(request, logger, output);
  const auto forms = forms_of(request.command);
  const Operation& form = request.scalar ? forms.back() : forms.front();
  if (!request.scalar && !form.scalar.name.empty())
    fail_usage("{} needs --{} {}", form.command, form.scalar.name, form.scalar.symbol);
  const Scalar scalar = request.scalar.value_or(Scalar{});
  return present(request, elementwise(form.op, request.vectors, scalar, output, request.options),
                 logger);
}

int run_reduce(Request& request, Logger& logger) {
  prepare(request, logger, {});
  return present(request, reduce(request.vectors, request.reductions, request.options), logger);
}

}  // namespace cudakit::cli
