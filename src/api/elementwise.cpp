#include "api/elementwise.hpp"

#include "api/vector_run.hpp"
#include "array/foreign_formats.hpp"
#include "array/promotion.hpp"
#include "array/reference.hpp"
#include "array/sink.hpp"
#include "base/errors.hpp"
#include "base/files/output_file.hpp"
#include "base/threads/stage.hpp"

namespace cudakit {
namespace {

struct WrongResult {
  std::string mismatch;
};

void refuse_to_replace(const std::vector<std::string>& inputs, const std::string& output) {
  const auto target = identify_file(output == "-" ? "/dev/stdout" : output);
  if (!target) return;
  for (const std::string& input : inputs) {
    if (identify_file(input == "-" ? "/dev/stdin" : input) == target) {
      fail_usage("@output {}: that would replace the input {}; choose another name", output, input);
    }
  }
}

void refuse_misleading_name(const VectorOutput& output) {
  const ForeignFormat* named = output.format ? nullptr : foreign_format_named_by(output.path);
  if (named == nullptr) return;
  fail_usage("@output {}: that names {}, which cudakit cannot write; {}", output.path, named->name,
             named->compressor.empty()
                 ? "name it .npy, .csv, .txt or .bin"
                 : phrase("give @output - and pipe it into {}", named->compressor));
}

ElementwiseJob job_for(ElementOp op, DType operands, const Scalar& scalar, const Options& options) {
  ElementwiseJob job{.op = op, .dtype = operands, .overflow = options.overflow};
  if (operand_count(op) == 2) return job;
  job.dtype = promote(operands, scalar);
  const std::optional<AnyElement> element = element_of(scalar, job.dtype);
  if (!element) {
    fail("--{}: {}; write it with a decimal point for an f64 result", operation_of(op).scalar.name,
         describe_misfit(scalar, job.dtype));
  }
  job.scalar = *element;
  return job;
}

/// The job's elements count from `first`.
void compute(VectorBackend& backend, const ElementwiseJob& job, std::uint64_t first,
             Report& report) {
  if (const std::uint64_t at = backend.run(job, report); at != no_overflow) {
    fail("the result at index {} overflows {}; give @overflow wrap or saturate, or {}", first + at,
         name_of(job.dtype),
         operand_count(job.op) == 2
             ? "make an input f64"
             : fmt::format("write --{} with a decimal point for an f64 result",
                           operation_of(job.op).scalar.name));
  }
}

void verify(const ElementwiseJob& job, std::uint64_t first, ThreadPool& pool, Report& report) {
  const Stage stage("verify", report.timing_ms.verify);
  std::string mismatch = find_mismatch(job, pool, first);
  if (!mismatch.empty()) throw WrongResult{std::move(mismatch)};
}

void record_verdict(bool verifying, Report& report, const std::function<void()>& work) {
  try {
    work();
    if (verifying) report.verified = true;
  } catch (const WrongResult& wrong) {
    report.verified = false;
    report.mismatch = wrong.mismatch;
  }
}

Report in_memory(ElementOp op, Elements a, Elements b, const Scalar& scalar, MutableElements out,
                 const Options& options) {
  Run run(operation_of(op), options);
  return run.perform([&] {
    if (a.size != b.size || a.size != out.size) {
      fail("the lengths differ: {} and {}", a.size, a.size != b.size ? b.size : out.size);
    }
    ElementwiseJob job = job_for(op, promote(a.dtype, b.dtype), scalar, options);
    if (out.dtype != job.dtype)
      fail_usage("the result is {}, and `out` is {}", name_of(job.dtype), name_of(out.dtype));
    job.n = a.size;
    job.out = out.data;
    run.report().vector = {job.n, name_of(job.dtype), {job.n}};
    run.choose_device(preference_in_memory(job.bytes_moved()));
    run.plan(gpu::problem_of(job));
    if (options.dry_run) return;

    const bool verifying = options.verify.value_or(false);
    const std::size_t bytes = job.n * size_of(job.dtype);
    std::array<Buffer, 2> copies;
    for (unsigned k = 0; k < operand_count(op); ++k) {
      const Elements given = k == 0 ? a : b;
      job.operands[k].data = given.data;
      // The reference needs an input that the result overwrites.
      if (given.dtype == job.dtype && !(verifying && given.data == out.data)) continue;
      copies[k] = Buffer(bytes);
      convert(given.data, given.dtype, copies[k].data(), job.dtype, job.n);
      job.operands[k].data = copies[k].data();
    }
    record_verdict(verifying, run.report(), [&] {
      compute(run.backend(), job, 0, run.report());
      if (verifying) verify(job, 0, run.pool(), run.report());
    });
    if (job.dtype == DType::boolean) make_booleans({static_cast<std::uint8_t*>(out.data), bytes});
  });
}

/// Takes a planned job from its operands to its sink, if it has one.
void stream(Run& run, VectorRun& vectors, const ElementwiseJob& job, Sink* sink, bool verifying) {
  if (vectors.is_resident()) compute(run.backend(), job, 0, run.report());
  if (vectors.is_resident() && sink == nullptr && !verifying) return;
  ThreadPool no_other_threads(1);
  std::vector<Bytes> encoded(vectors.lanes());
  std::vector<std::string> storage(vectors.lanes());
  ChunkSteps steps{[&](Chunk& chunk) {
    const std::size_t size = size_of(job.dtype);
    const std::span result(chunk.spare, chunk.count * size);
    ElementwiseJob part = job.part(chunk.first, chunk.count);
    part.out = result.data();
    if (vectors.is_resident()) {
      const Stage stage("download", chunk.report.timing_ms.download);
      run.gpu()->fetch(chunk.first * size, result);
    } else {
      part.operands = {Operand{chunk.operands[0]}, Operand{chunk.operands[1]}};
      compute(*chunk.backend, part, chunk.first, chunk.report);
    }
    if (verifying) verify(part, chunk.first, no_other_threads, chunk.report);
    if (job.dtype == DType::boolean) make_booleans(result);  // NumPy's True + True is True.
    if (sink == nullptr) return;
    const Stage stage("write", chunk.report.timing_ms.write);
    encoded[chunk.lane] = sink->encode(result, chunk.first, storage[chunk.lane]);
  }};
  if (sink != nullptr) {
    steps.deliver = [&](Chunk& chunk) {
      timed("write", chunk.report.timing_ms.write, [&] { sink->write(encoded[chunk.lane]); });
    };
  }
  const std::uint64_t n = vectors.stream(steps);
  if (sink != nullptr) timed("write", run.report().timing_ms.write, [&] { sink->commit(n); });
}

}  // namespace

Report elementwise(ElementOp op, const VectorInput& input, const Scalar& scalar,
                   const VectorOutput& output, const Options& options) {
  Run run(operation_of(op), options);
  return run.perform([&] {
    Operands::check(run.operation(), input);
    refuse_to_replace(input.paths, output.path);
    refuse_misleading_name(output);
    VectorRun vectors(run, input);
    Operands& operands = vectors.operands();
    const DType stored = operands.outline().dtype;
    ElementwiseJob job = job_for(op, stored, scalar, options);
    if (input.generated) {
      job.n = input.generated->n;
      for (unsigned k = 0; k < operand_count(op); ++k) {
        job.operands[k].generator = generator_for(*input.generated, k);
      }
    }
    // A .npy keeps the order of its operands, as in NumPy, unless an index may have to be named.
    const bool names_an_index = !is_float(job.dtype) && job.overflow == Overflow::error;
    if (names_an_index || (!output.path.empty() && format_of(output) != VectorFormat::npy)) {
      operands.use_c_order();
    }

    Outline result = operands.outline();
    result.dtype = job.dtype;
    std::optional<Sink> sink;  // Opened first, so that a bad path costs no work.
    if (!output.path.empty() && options.dry_run) check_writable(output.path);
    if (!output.path.empty() && !options.dry_run) sink.emplace(output, result);
    vectors.plan(gpu::problem_of(job),
                 [&](const gpu::Gpu& gpu) { return job.dtype == stored && gpu.holds(job); });
    if (!options.dry_run) {
      const bool verifying = options.verify.value_or(input.generated.has_value());
      record_verdict(verifying, run.report(),
                     [&] { stream(run, vectors, job, sink ? &*sink : nullptr, verifying); });
    }
    if (auto& vector = run.report().vector) vector->output = output.path;
  });
}

Report add(Elements a, Elements b, MutableElements out, const Options& options) {
  return in_memory(ElementOp::add, a, b, {}, out, options);
}

Report add(Elements a, Scalar scalar, MutableElements out, const Options& options) {
  return in_memory(ElementOp::add_scalar, a, a, scalar, out, options);
}

Report scale(Elements a, Scalar factor, MutableElements out, const Options& options) {
  return in_memory(ElementOp::scale, a, a, factor, out, options);
}

Report add(const VectorInput& input, std::optional<Scalar> scalar, const VectorOutput& output,
           const Options& options) {
  return elementwise(scalar ? ElementOp::add_scalar : ElementOp::add, input, scalar.value_or(0.0),
                     output, options);
}

Report scale(const VectorInput& input, Scalar factor, const VectorOutput& output,
             const Options& options) {
  return elementwise(ElementOp::scale, input, factor, output, options);
}

}  // namespace cudakit
