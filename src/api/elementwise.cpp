// add and scale.
#include "api/operands.hpp"
#include "api/run.hpp"
#include "array/reference.hpp"
#include "array/write.hpp"
#include "base/errors.hpp"
#include "base/input_file.hpp"
#include "base/stage.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {
namespace {

const char* command_of(ElementOp op) {
  return op == ElementOp::scale ? "scale" : "add";
}

void refuse_to_replace(const std::vector<std::string>& inputs, const std::string& output) {
  const auto target = output == "-" ? std::nullopt : identify_file(output);
  if (!target) return;
  for (const std::string& input : inputs) {
    if (identify_file(input == "-" ? "/dev/stdin" : input) == target) {
      fail_usage("-o {}: that would replace the input {}; choose another name", output, input);
    }
  }
}

void compute(Run& run, const ElementwiseJob& job, bool verify) {
  Report& report = run.report();
  run.backend().run(job, report);
  if (!verify) return;
  const Stage stage("verify", report.timing_ms.verify);
  report.mismatch = find_mismatch(job, run.pool());
  report.verified = report.mismatch.empty();
}

template <class T>
Report in_memory(ElementOp op, std::span<const T> a, std::span<const T> b, T scalar,
                 std::span<T> out, const Options& options) {
  Run run(command_of(op), gpu::Family::elementwise, options);
  return run.perform([&] {
    if (a.size() != b.size() || a.size() != out.size()) {
      fail("the lengths differ: {} and {}", a.size(), a.size() != b.size() ? b.size() : out.size());
    }
    ElementwiseJob job{op,     dtype_of<T>, a.size(), {Operand{a.data()}, Operand{b.data()}},
                       scalar, out.data()};
    run.report().vector = {job.n, name_of(job.dtype), {job.n}};
    run.choose_device(preference_in_memory(job.bytes_moved()));
    run.plan(gpu::problem_of(job));
    if (options.dry_run) return;

    const bool verify = options.verify.value_or(false);
    std::vector<T> original;  // The reference needs an input that the result overwrites.
    for (Operand& operand : job.operands) {
      if (!verify || operand.data != out.data()) continue;
      original.assign(out.begin(), out.end());
      operand.data = original.data();
    }
    compute(run, job, verify);
  });
}

Report on_files(ElementOp op, const VectorInput& input, Scalar scalar, const VectorOutput& output,
                const Options& options) {
  Run run(command_of(op), gpu::Family::elementwise, options);
  return run.perform([&] {
    Operands operands(run, input, operand_count(op));
    refuse_to_replace(input.paths, output.path);
    Array result = operands.open();
    ElementwiseJob job{
        .op = op,
        .dtype = result.dtype,
        .n = result.size(),
        .scalar = std::visit([](auto number) { return static_cast<double>(number); }, scalar)};
    if (auto& vector = run.report().vector) vector->output = output.path;
    std::optional<OutputFile> file;  // Opened first, so that a bad path costs no work.
    if (!output.path.empty() && !options.dry_run) file.emplace(output.path);

    operands.choose_device(operand_count(op) + 1);
    run.plan(gpu::problem_of(job));
    if (options.dry_run) return;
    for (unsigned k = 0; k < operand_count(op); ++k) job.operands[k] = operands.load(k);
    result.values = Buffer(job.n * size_of(job.dtype));
    job.out = result.values.data();
    compute(run, job, options.verify.value_or(input.generated.has_value()));

    if (!file || !run.report().verified.value_or(true)) return;
    const Stage stage("write", run.report().timing_ms.write);
    write_array(result, output, *file, run.pool());
    file->commit();
  });
}

}  // namespace

Report add(std::span<const float> a, std::span<const float> b, std::span<float> out,
           const Options& options) {
  return in_memory(ElementOp::add, a, b, 0.0F, out, options);
}

Report add(std::span<const double> a, std::span<const double> b, std::span<double> out,
           const Options& options) {
  return in_memory(ElementOp::add, a, b, 0.0, out, options);
}

Report scale(std::span<const float> a, float factor, std::span<float> out, const Options& options) {
  return in_memory(ElementOp::scale, a, a, factor, out, options);
}

Report scale(std::span<const double> a, double factor, std::span<double> out,
             const Options& options) {
  return in_memory(ElementOp::scale, a, a, factor, out, options);
}

Report add(const VectorInput& input, std::optional<Scalar> scalar, const VectorOutput& output,
           const Options& options) {
  return on_files(scalar ? ElementOp::add_scalar : ElementOp::add, input, scalar.value_or(0.0),
                  output, options);
}

Report scale(const VectorInput& input, Scalar factor, const VectorOutput& output,
             const Options& options) {
  return on_files(ElementOp::scale, input, factor, output, options);
}

}  // namespace cudakit
