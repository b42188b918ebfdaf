// add and scale, on files and generated input.
#include "api/elementwise.hpp"

#include <algorithm>

#include "api/vector_run.hpp"
#include "array/promotion.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/stage.hpp"

namespace cudakit {
namespace {

std::vector<DType> types_of(const Sources& sources) {
  std::vector<DType> types;
  for (const std::unique_ptr<Source>& source : sources) types.push_back(source->outline().dtype);
  return types;
}

/// One result, from its operands to its sink.
class ArrayJob {
 public:
  /// `what` is for an overflow's error.
  ArrayJob(Run& run, const VectorInput& input, const Formula& formula, Sources sources,
           std::string what = {})
      : run_(run),
        input_(input),
        what_(std::move(what)),
        types_(types_of(sources)),
        vectors_(run, input, std::move(sources), formula.sum.broadcast),
        arithmetic_(formula, types_, run.options().overflow) {}

  /// A .npy keeps the order of its operands, as in NumPy, unless an index may have to be named.
  Outline settle_result(bool may_keep_order) {
    if (arithmetic_.may_fail() || !may_keep_order) vectors_.operands().use_c_order();
    Outline result = vectors_.operands().outline();
    result.dtype = arithmetic_.result();
    return result;
  }

  void run(Sink* sink, bool verifying) {
    Arithmetic::Part whole{{}, 0, input_.generated ? input_.generated->n : 0, nullptr};
    for (unsigned k = 0; input_.generated && k < types_.size(); ++k)
      whole.operands.push_back({nullptr, generator_for(*input_.generated, k)});
    vectors_.plan({.problem = arithmetic_.problem(whole.n),
                   .result = arithmetic_.result(),
                   .rung = arithmetic_.rung_off_the_ladder(),
                   .fits =
                       [&](const gpu::Gpu& gpu) {
                         return arithmetic_.result() == types_[0] &&
                                gpu.holds(arithmetic_.plain_job(whole));
                       },
                   .needs_the_host = arithmetic_.is_weighted()});
    if (run_.options().dry_run) return;
    if (vectors_.is_resident()) arithmetic_.compute(run_.backend(), whole, run_.report());
    if (vectors_.is_resident() && sink == nullptr && !verifying) return;

    std::vector<Bytes> encoded(vectors_.lanes());
    std::vector<std::string> storage(vectors_.lanes());
    ChunkSteps steps{.compute =
                         [&](Chunk& chunk) {
                           const Bytes result = work_on(chunk, whole, verifying);
                           if (sink == nullptr) return;
                           const Stage stage("write", chunk.report.timing_ms.write);
                           encoded[chunk.lane] =
                               sink->encode(result, chunk.first, storage[chunk.lane]);
                         },
                     .converts = !arithmetic_.is_weighted()};
    if (sink != nullptr) {
      steps.deliver = [&](Chunk& chunk) {
        timed("write", chunk.report.timing_ms.write, [&] { sink->write(encoded[chunk.lane]); });
      };
    }
    const std::uint64_t n = vectors_.stream(steps);
    if (sink != nullptr) timed("write", run_.report().timing_ms.write, [&] { sink->commit(n); });
  }

 private:
  Bytes work_on(Chunk& chunk, const Arithmetic::Part& whole, bool verifying) {
    const std::size_t size = size_of(arithmetic_.result());
    const std::span result(chunk.spare, chunk.count * size);
    Arithmetic::Part part{{}, chunk.first, chunk.count, result.data()};
    for (std::size_t k = 0; k < types_.size(); ++k) {
      part.operands.push_back(vectors_.is_resident()
                                  ? whole.operands[k].from(chunk.first, types_[k])
                                  : Operand{chunk.operands[k]});
      if (arithmetic_.may_round_integers() &&
          f64_rounds_any(chunk.operands[k], types_[k], chunk.count)) {
        run_.log().write(LogLevel::warning,
                         "{}: the sum is in f64, which rounds its integers past 2^53",
                         vectors_.operands().sources()[k]->name());
      }
    }
    if (vectors_.is_resident()) {
      const Stage stage("download", chunk.report.timing_ms.download);
      run_.gpu()->fetch(chunk.first * size, result);
    } else {
      arithmetic_.compute(*chunk.backend, part, chunk.report, what_);
    }
    if (verifying) arithmetic_.verify(part, no_other_threads_, chunk.report);
    if (arithmetic_.result() == DType::boolean)
      make_booleans(result);  // NumPy's True + True is True.
    return result;
  }

  Run& run_;
  const VectorInput& input_;
  std::string what_;
  std::vector<DType> types_;
  VectorRun vectors_;
  Arithmetic arithmetic_;
  ThreadPool no_other_threads_{1};
};

/// An array of the result, in a file of tensors.
struct PlannedTensor {
  Tensor result;
  bool is_copied;  ///< From the first input.
};

std::unique_ptr<Source> open_in_c_order(TensorFile& file, const std::string& name, Run& run) {
  std::unique_ptr<Source> source = file.open(name);
  return source->outline().fortran_order ? in_c_order(std::move(source), run.pool())
                                         : std::move(source);
}

bool is_equal_in_all(const Inputs& inputs, const std::string& name, Run& run) {
  constexpr std::size_t step = 1 << 16;
  TensorFile& first = *inputs.tensor_files()[0];
  const Outline outline = first.outline_of(name);
  const std::size_t size = size_of(outline.dtype);
  const Buffer ours(step * size);
  const Buffer theirs(step * size);
  for (const std::unique_ptr<TensorFile>& file : std::span(inputs.tensor_files()).subspan(1)) {
    const auto a = open_in_c_order(first, name, run);
    const auto b = open_in_c_order(*file, name, run);
    if (b->outline().dtype != outline.dtype || b->outline().shape != outline.shape) return false;
    for (std::uint64_t at = 0; at < outline.size(); at += step) {
      const std::size_t bytes = a->read(at, step, ours.data()) * size;
      b->read(at, step, theirs.data());
      if (!std::ranges::equal(ours.span().first(bytes), theirs.span().first(bytes))) return false;
    }
  }
  return true;
}

/// Of an integer or bool array. In a model these are indices, masks and counters, which arithmetic
/// on the weights is not meant to change; in a .npz they are data like any other.
bool is_to_be_kept(const VectorInput& input, const Inputs& inputs, const Formula& formula,
                   const std::string& name, Run& run) {
  if (input.integers) return input.integers == Integers::keep;
  const auto& files = inputs.tensor_files();
  if (std::ranges::count(input.tensors, name) > 0 ||
      std::ranges::count(files, VectorFormat::safetensors, &TensorFile::format) == 0)
    return false;
  const bool is_neutral = formula.keeps_equal_operands(files.size());
  if (is_neutral && is_equal_in_all(inputs, name, run)) return true;
  fail(
      "{}: it is {}, as a model's indices and masks are, and {}; give @integers keep to copy such "
      "arrays from the first input, or @integers compute",
      files[0]->name_of(name), name_of(files[0]->outline_of(name).dtype),
      is_neutral ? "differs between the inputs" : "the arithmetic would change it");
}

std::vector<PlannedTensor> plan_tensors(Run& run, const VectorInput& input, const Inputs& inputs,
                                        const Formula& formula) {
  std::vector<PlannedTensor> plan;
  for (const std::string& name : inputs.tensor_names()) {
    std::vector<NamedOutline> arrays;
    std::vector<DType> types;
    for (const std::unique_ptr<TensorFile>& file : inputs.tensor_files())
      types.push_back(arrays.emplace_back(NamedOutline{file->name_of(name), file->outline_of(name)})
                          .outline.dtype);
    Outline result = common_outline(arrays, formula.sum.broadcast);
    const bool is_copied =
        std::ranges::none_of(types, is_float) && is_to_be_kept(input, inputs, formula, name, run);
    if (is_copied) {
      result = arrays[0].outline;
    } else {
      result.dtype = Arithmetic(formula, types, run.options().overflow).result();
    }
    plan.push_back({{name, {result.dtype, result.shape}}, is_copied});
  }
  return plan;
}

void copy_array(Run& run, const VectorInput& input, std::unique_ptr<Source> source, Sink* sink) {
  const Outline& outline = source->outline();
  run.report().vector = {outline.size(), name_of(outline.dtype), outline.shape, input.paths};
  if (sink == nullptr) return;
  constexpr std::size_t step = 1 << 16;
  const Buffer values(step * size_of(outline.dtype));
  std::string storage;
  for (std::uint64_t first = 0; first == 0 || first < outline.size(); first += step) {
    const std::size_t count = source->read(first, step, values.data());
    sink->write(sink->encode(values.span().first(count * size_of(outline.dtype)), first, storage));
  }
  sink->commit(outline.size());
}

void on_tensors(Run& run, const VectorInput& input, const Inputs& inputs, const Formula& formula,
                const VectorOutput& output, bool verifying) {
  const TensorFile& first = *inputs.tensor_files()[0];
  std::vector<PlannedTensor> plan = plan_tensors(run, input, inputs, formula);
  const VectorFormat format = format_for_tensors(output, first.format());
  if (!output.path.empty() && !holds_tensors(format) && plan.size() > 1) {
    fail_usage("{} has {}; give @output a .npz or .safetensors file, or choose one with @tensor",
               first.name(), counted(plan.size(), "array"));
  }
  // As the format's own writer has them. The widest first leaves every array aligned.
  if (format == VectorFormat::safetensors) {
    std::ranges::sort(plan, {}, [](const PlannedTensor& each) {
      return std::pair(sizeof(double) - size_of(each.result.outline.dtype),
                       std::string_view(each.result.name));
    });
  }
  std::unique_ptr<TensorWriter> writer;
  if (!output.path.empty() && holds_tensors(format)) {
    std::vector<Tensor> tensors;
    std::ranges::transform(plan, std::back_inserter(tensors), &PlannedTensor::result);
    writer = create_tensor_file(output, format, tensors, first.metadata(), run.options());
  }

  for (const auto& [tensor, is_copied] : plan) {
    std::unique_ptr<Sink> sink;
    if (writer) sink = std::make_unique<TensorSink>(*writer);
    if (!holds_tensors(format))
      sink = FileSink::open(output, tensor.outline, run.options().dry_run);
    if (is_copied) {
      copy_array(run, input, open_in_c_order(*inputs.tensor_files()[0], tensor.name, run),
                 sink.get());
    } else {
      ArrayJob job(run, input, formula, inputs.open(tensor.name), first.name_of(tensor.name));
      job.settle_result(false);
      job.run(sink.get(), verifying);
    }
    if (auto& vector = run.report().vector) vector->output = output.path;
    file_result_under(tensor.name, run.report());
  }
  if (writer) timed("write", run.report().timing_ms.write, [&] { writer->commit(); });
}

}  // namespace

Report elementwise(const Formula& formula, const VectorInput& input, const VectorOutput& output,
                   const Options& options) {
  Run run(operation_of(formula.op), options);
  return run.perform([&] {
    const std::size_t usual = operand_count(formula.op);
    // One file is enough for a mean, since a pattern may match only one.
    const std::size_t least = formula.sum.mean || formula.sum.weights.size() == 1 ? 1 : usual;
    Inputs::check(run.operation(), input, least, usual == 1 ? 1 : SIZE_MAX);
    const std::size_t generated = formula.sum.weights.empty() ? usual : formula.sum.weights.size();
    formula.check(input.generated ? generated : input.paths.size(), options);
    check_output_name(input, output);
    Inputs inputs = open_inputs(run, input, generated);
    const bool verifying = options.verify.value_or(input.generated.has_value());
    record_verdict(verifying && !options.dry_run, run.report(), [&] {
      if (!inputs.tensor_files().empty())
        return on_tensors(run, input, inputs, formula, as_private_as(input, output), verifying);
      if (holds_tensors(format_of(output))) {
        fail_usage(
            "@output {}: cudakit cannot write named arrays from inputs that have no names; name it "
            ".npy, .csv, .txt or .bin",
            output.path);
      }
      ArrayJob job(run, input, formula,
                   timed("read", run.report().timing_ms.read, [&] { return inputs.open(); }));
      const Outline result =
          job.settle_result(output.path.empty() || format_of(output) == VectorFormat::npy);
      // Opened first, so that a bad path costs no work.
      job.run(FileSink::open(as_private_as(input, output), result, options.dry_run).get(),
              verifying);
    });
    keep_only_result(run.report());
    if (auto& vector = run.report().vector) vector->output = output.path;
  });
}

Report add(const VectorInput& input, std::optional<Scalar> scalar, const VectorOutput& output,
           const Options& options) {
  return elementwise(
      {scalar ? ElementOp::add_scalar : ElementOp::add, scalar.value_or(0.0), {}, output.dtype},
      input, output, options);
}

Report scale(const VectorInput& input, Scalar factor, const VectorOutput& output,
             const Options& options) {
  return elementwise({ElementOp::scale, factor, {}, output.dtype}, input, output, options);
}

Report weighted_sum(const VectorInput& input, const WeightedSum& how, const VectorOutput& output,
                    const Options& options) {
  return elementwise({ElementOp::add, {}, how, output.dtype}, input, output, options);
}

}  // namespace cudakit
