#include <algorithm>
#include <cmath>
#include <limits>

#include "api/operands.hpp"
#include "api/run.hpp"
#include "array/reference.hpp"
#include "base/errors.hpp"
#include "base/stage.hpp"
#include "core/reduction.hpp"
#include "cudakit/vector.hpp"

namespace cudakit {
namespace {

using Reductions = std::vector<Reduction>;

void check_request(const Run& run, const Reductions& reductions) {
  if (reductions.empty()) fail_usage("--op: name at least one reduction");
  for (const Reduction reduction : reductions) {
    if (run.rung().inexact_sum && reduction != Reduction::sum) {
      fail_usage("--kernel {} can only sum; use --kernel exact for --op {}", run.rung().name,
                 name_of(reduction));
    }
  }
}

ReduceJob job_for(DType dtype, std::uint64_t n, const Reductions& reductions,
                  std::string_view source) {
  for (const Reduction reduction : reductions) {
    if (n == 0 && reduction != Reduction::sum) {
      fail("{}: there is nothing to reduce: no values, so no {}", source, name_of(reduction));
    }
  }
  return {.dtype = dtype,
          .n = n,
          .wants_sum = std::ranges::any_of(reductions, needs_sum),
          .wants_extremes = !std::ranges::all_of(reductions, needs_sum)};
}

Value value_of(Reduction reduction, const Totals& totals, const ReduceJob& job) {
  Value value{.name = std::string(name_of(reduction))};
  if (needs_sum(reduction)) {
    value.number = totals.sum.rounded(reduction == Reduction::mean ? job.n : 1);
    value.text = format_number(value.number);
    return value;
  }
  with_type(job.dtype, [&]<class T>(T) {
    const auto [min, max] = totals.extremes.values<T>();
    value.number = reduction == Reduction::min ? min : max;
    value.text = format_number(static_cast<T>(value.number));
  });
  return value;
}

/// The worst that rounding can do to a sum in which no value passes through more additions than a
/// thread's loop and a block's tree make: (1 + u)^additions - 1, of the sum of magnitudes.
double rounding_bound(const ReduceJob& job, const LaunchReport& launch, double magnitudes) {
  constexpr double deepest_tree = 12;  // Ten levels, the last rounding, and one to spare.
  const auto loop = static_cast<double>(divide_up(job.n, launch.grid[0] * launch.block[0]));
  return with_type(job.dtype, [&]<class T>(T) {
    const double unit = std::numeric_limits<T>::epsilon() / 2;
    const double bound = std::expm1((loop + deepest_tree) * unit) * magnitudes;
    const bool may_overflow = !(magnitudes + bound < std::numeric_limits<T>::max());
    return may_overflow ? std::numeric_limits<double>::infinity() : bound;
  });
}

double expected_for(Reduction reduction, const ReferenceTotals& reference) {
  switch (reduction) {
    case Reduction::sum: return reference.sum;
    case Reduction::mean: return reference.mean;
    case Reduction::min: return reference.min;
    default: return reference.max;
  }
}

void verify(Run& run, const ReduceJob& job, const Reductions& reductions, VectorResult& result) {
  Report& report = run.report();
  const Stage stage("verify", report.timing_ms.verify);
  const ReferenceTotals reference = reference_totals(job, run.pool());
  for (std::size_t k = 0; k < reductions.size(); ++k) {
    const double found = result.values[k].number;
    const double expected = expected_for(reductions[k], reference);
    bool right = same_value(found, expected);
    if (reductions[k] == Reduction::mean) right = right || std::nextafter(expected, found) == found;
    if (report.launch && run.rung().inexact_sum) {
      const double error = right ? 0 : std::fabs(found - expected);
      const double bound = rounding_bound(job, *report.launch, reference.sum_of_magnitudes);
      result.sum_error = error;
      result.sum_error_bound = bound;
      right = error <= bound || std::isinf(bound);
    }
    if (!right) {
      report.mismatch =
          fmt::format("the {} is {}, and should be {}", name_of(reductions[k]), found, expected);
    }
  }
  report.verified = report.mismatch.empty();
}

void compute(Run& run, const ReduceJob& job, const Reductions& reductions, bool verify_by_default) {
  const Totals totals = run.backend().run(job, run.report());
  VectorResult result = run.report().vector.value_or(VectorResult{});
  for (const Reduction reduction : reductions)
    result.values.push_back(value_of(reduction, totals, job));
  if (run.options().verify.value_or(verify_by_default)) verify(run, job, reductions, result);
  run.report().vector = std::move(result);
}

template <class T>
Report in_memory(std::span<const T> a, const Reductions& reductions, const Options& options) {
  Run run("reduce", gpu::Family::reduce, options);
  return run.perform([&] {
    check_request(run, reductions);
    ReduceJob job = job_for(dtype_of<T>, a.size(), reductions, "the span");
    job.operand.data = a.data();
    run.report().vector = {job.n, name_of(job.dtype), {job.n}};
    run.choose_device(preference_in_memory(job.bytes_moved()));
    run.plan(gpu::problem_of(job));
    if (!options.dry_run) compute(run, job, reductions, false);
  });
}

}  // namespace

Report reduce(std::span<const float> a, const Reductions& reductions, const Options& options) {
  return in_memory(a, reductions, options);
}

Report reduce(std::span<const double> a, const Reductions& reductions, const Options& options) {
  return in_memory(a, reductions, options);
}

Report reduce(const VectorInput& input, const Reductions& reductions, const Options& options) {
  Run run("reduce", gpu::Family::reduce, options);
  return run.perform([&] {
    check_request(run, reductions);
    Operands operands(run, input, 1);
    const Array outline = operands.open();
    ReduceJob job = job_for(outline.dtype, outline.size(), reductions,
                            input.generated ? "--n 0" : input.paths[0]);
    operands.choose_device(1);
    run.plan(gpu::problem_of(job));
    if (options.dry_run) return;
    const Operand values = operands.load(0);
    if (input.skip_nan) job = job_for(outline.dtype, operands.size(), reductions, input.paths[0]);
    job.operand = values;
    compute(run, job, reductions, input.generated.has_value());
  });
}

}  // namespace cudakit
