#include <algorithm>
#include <utility>

#include "api/vector_run.hpp"
#include "array/fortran_places.hpp"
#include "array/number_text.hpp"
#include "array/reference.hpp"
#include "array/skipping.hpp"
#include "base/errors.hpp"
#include "base/threads/stage.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {
namespace {

using Reductions = std::vector<Reduction>;

/// What a pass over some of the elements found.
struct Findings {
  Totals totals{};
  std::uint64_t count = 0;  ///< Without those that were skipped.
  std::optional<ReferenceTally> reference{};
};

void require_values(std::uint64_t count, const Reductions& reductions, std::string_view source) {
  for (const Reduction reduction : reductions) {
    if (count == 0 && reduction != Reduction::sum) {
      fail("{}: there is nothing to reduce: no values, so no {}", source, name_of(reduction));
    }
  }
}

Findings reduce_whole(Run& run, const ReduceJob& job, bool verifying) {
  Findings findings{run.backend().run(job, run.report()), job.n};
  if (verifying) {
    const Stage stage("verify", run.report().timing_ms.verify);
    findings.reference.emplace(job, run.pool());
  }
  return findings;
}

void reduce_chunk(Chunk& chunk, ReduceJob job, const Outline& outline, bool skip_nan,
                  Findings& findings) {
  job.n = chunk.count;
  job.operand = {chunk.operands[0]};
  Totals totals;
  if (skip_nan) {
    const KeptValues kept = timed("read", chunk.report.timing_ms.read,
                                  [&] { return KeptValues(job, chunk.gaps, chunk.spare); });
    totals = chunk.backend->run(kept.job(), chunk.report);
    totals.places.renumber([&](std::uint64_t index) { return kept.original_index(index); });
    findings.count += kept.job().n;
  } else {
    totals = chunk.backend->run(job, chunk.report);
    findings.count += job.n;
  }
  if (outline.fortran_order && job.keeps.has<Places>()) {
    const Stage stage("read", chunk.report.timing_ms.read);
    merge_in_c_order(std::exchange(totals.places, {}), job, chunk.first, outline.shape,
                     findings.totals.places);
  }
  findings.totals.merge(totals, chunk.first);
  if (!findings.reference) return;
  const Stage stage("verify", chunk.report.timing_ms.verify);
  findings.reference->add(job, chunk.first, skip_nan, chunk.gaps);
}

Findings reduce_in_chunks(VectorRun& vectors, const ReduceJob& job, bool skip_nan, bool verifying) {
  Findings all;
  if (verifying) all.reference.emplace();
  std::vector<Findings> of_lane(vectors.lanes(), all);
  const Outline& outline = vectors.operands().outline();
  vectors.stream(
      {[&](Chunk& chunk) { reduce_chunk(chunk, job, outline, skip_nan, of_lane[chunk.lane]); }});
  for (const Findings& lane : of_lane) {
    all.totals.merge(lane.totals, 0);
    all.count += lane.count;
    if (all.reference && lane.reference) all.reference->merge(*lane.reference);
  }
  return all;
}

void conclude(Run& run, const Findings& findings, DType dtype, const Reductions& reductions) {
  Report& report = run.report();
  VectorResult result = report.vector.value_or(VectorResult{});
  if (findings.reference && report.launch && run.rung().inexact_sum && is_float(dtype)) {
    const std::uint64_t launched =
        report.stream ? report.stream->chunk_bytes / size_of(dtype) : result.n;
    result.sum_error_bound = findings.reference->rounding_bound(dtype, launched, *report.launch);
  }
  for (const Reduction reduction : reductions) {
    const ReductionOp& op = operation_of(reduction);
    const Answer found = op.answer({findings.totals, dtype, findings.count});
    result.values.push_back({op.name, found.real,
                             format_answer(found, op.is_an_element ? dtype : DType::f64),
                             found.is_integer});
    if (!findings.reference) continue;
    const auto verdict = findings.reference->judge(reduction, found, dtype, result.sum_error_bound);
    if (result.sum_error_bound) result.sum_error = verdict.error;
    if (!verdict.mismatch.empty()) report.mismatch = verdict.mismatch;
  }
  if (findings.reference) report.verified = report.mismatch.empty();
  report.vector = std::move(result);
}

}  // namespace

Report reduce(Elements a, const Reductions& reductions, const Options& options) {
  Run run(operation_of(Family::reduce), options);
  return run.perform([&] {
    gpu::check_reductions(run.rung(), reductions);
    require_values(a.size, reductions, "the array");
    const ReduceJob job{a.dtype, a.size, {a.data}, accumulators_for(reductions)};
    run.report().vector = {job.n, name_of(job.dtype), {job.n}};
    run.choose_device(preference_in_memory(job.bytes_moved()));
    run.plan(gpu::problem_of(job));
    if (options.dry_run) return;
    conclude(run, reduce_whole(run, job, options.verify.value_or(false)), job.dtype, reductions);
  });
}

Report reduce(const VectorInput& input, const Reductions& reductions, const Options& options) {
  Run run(operation_of(Family::reduce), options);
  return run.perform([&] {
    gpu::check_reductions(run.rung(), reductions);
    Operands::check(run.operation(), input);
    VectorRun vectors(run, input);
    const Outline& outline = vectors.operands().outline();
    const std::string name = vectors.operands().sources()[0]->name();
    if (!outline.open_ended) require_values(outline.size(), reductions, name);
    ReduceJob job{.dtype = outline.dtype, .keeps = accumulators_for(reductions)};
    const bool verifying = options.verify.value_or(input.generated.has_value());
    // The reference takes the elements as they come, and so shares no index arithmetic.
    if (job.keeps.has<Places>() && verifying) vectors.operands().use_c_order();
    if (input.generated) {
      job.n = input.generated->n;
      job.operand.generator = generator_for(*input.generated, 0);
    }
    // With no result to hold, the GPU can generate any length, a piece at a time.
    vectors.plan(gpu::problem_of(job), [](const gpu::Gpu&) { return true; });
    if (options.dry_run) return;

    const Findings findings = vectors.is_resident()
                                  ? reduce_whole(run, job, verifying)
                                  : reduce_in_chunks(vectors, job, input.skip_nan, verifying);
    if (auto& vector = run.report().vector; vector && input.skip_nan) {
      vector->skipped = vector->n - findings.count;
    }
    require_values(findings.count, reductions, name);
    conclude(run, findings, job.dtype, reductions);
  });
}

}  // namespace cudakit
