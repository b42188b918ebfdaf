#include "api/vector_run.hpp"

#include "array/io/foreign_formats.hpp"
#include "base/errors.hpp"
#include "base/files/permissions.hpp"
#include "base/threads/stage.hpp"

namespace cudakit {

VectorRun::VectorRun(Run& run, const VectorInput& input, Sources sources, bool broadcast)
    : run_(run),
      input_(input),
      operands_(std::move(sources), broadcast, run.options().memory, run.pool()) {
  if (run.options().dry_run) operands_.measure();
}

void VectorRun::describe(const Outline& outline) {
  if (outline.open_ended) return;
  run_.report().vector = {outline.size(), name_of(result_), outline.shape, input_.paths};
}

void VectorRun::plan(Work work) {
  gpu::Problem& problem = work.problem;
  result_ = work.result;
  const Options& options = run_.options();
  outline_ = operands_.outline();
  outline_.dtype = problem.dtype;
  describe(outline_);
  const std::uint64_t n = outline_.open_ended ? UINT64_MAX : outline_.size();
  if (!run_.report().device) {
    run_.choose_device(
        input_.generated
            ? Preference{true, phrase("@n was given")}
            : preference_in_memory(outline_.open_ended ? n : n * problem.element_bytes()));
  }

  const gpu::Gpu* gpu = run_.gpu();
  const bool wants_streams = options.chunk_bytes != 0 || !stream_options(options).empty();
  const bool whole = input_.generated && !wants_streams && !work.needs_the_host &&
                     (gpu == nullptr || work.fits(*gpu));
  resident_ = whole && gpu != nullptr;
  const unsigned threads = run_.pool().threads();
  const std::size_t operands = operands_.sources().size();
  plan_ = plan_stream(outline_, operands, gpu != nullptr && !whole, threads, options);

  // What a GPU would launch, even if there is none.
  problem.elements =
      whole ? n
            : std::min<std::uint64_t>(
                  n, plan_stream(outline_, operands, true, threads, options).chunk_elements);
  run_.plan(problem, work.rung);
  if (auto& launch = run_.report().launch; launch && options.dry_run && n > 0)
    launch->count *= divide_up(n, problem.elements);
  if (auto& launch = run_.report().planned_launch; launch && n > 0 && !outline_.open_ended)
    launch->count = std::max(launch->count, divide_up(n, problem.elements));
}

std::uint64_t VectorRun::stream(ChunkSteps steps) {
  steps.reads_operands = !resident_;
  const std::uint64_t n =
      stream_chunks(operands_, outline_.dtype, plan_, resident_ ? nullptr : run_.gpu(), steps,
                    run_.options(), run_.log(), run_.report());
  operands_.require_paired_rows();
  describe(outline_.closed(n));
  return n;
}

Inputs open_inputs(Run& run, const VectorInput& input, std::size_t generated) {
  const Stage stage("read", run.report().timing_ms.read);
  return {run.operation(), input, generated, run.pool(), run.log()};
}

void check_output_name(const VectorInput& input, const VectorOutput& output) {
  const auto target = identify_file(output.path == "-" ? "/dev/stdout" : output.path);
  for (const std::string& path : input.paths) {
    if (target && identify_file(path == "-" ? "/dev/stdin" : path) == target) {
      fail_usage("@output {}: that would replace the input {}; choose another name", output.path,
                 path);
    }
  }
  const ForeignFormat* named =
      output.format ? nullptr : foreign_format_named_by(without_compression(output.path));
  if (named == nullptr || holds_tensors(format_of(output))) return;
  fail_usage("@output {}: that names {}, which cudakit cannot write; {}", output.path, named->name,
             named->compressor.empty()
                 ? "name it .npy, .csv, .txt or .bin"
                 : phrase("give @output - and pipe it into {}", named->compressor));
}

VectorOutput as_private_as(const VectorInput& input, VectorOutput output) {
  for (const std::string& path : input.paths) output.permissions &= permissions_from(path);
  return output;
}

void file_result_under(const std::string& name, Report& report) {
  report.vectors.push_back(std::exchange(report.vector, std::nullopt).value_or(VectorResult{}));
  report.vectors.back().name = name;
}

void keep_only_result(Report& report) {
  if (report.vectors.size() == 1) report.vector = report.vectors[0];
}

}  // namespace cudakit
