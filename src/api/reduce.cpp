// reduce, on files and generated input.
#include "api/reduce.hpp"

#include <algorithm>

#include "api/reduce_axes.hpp"
#include "array/statistics/columns.hpp"
#include "array/text/number_text.hpp"
#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/stage.hpp"

namespace cudakit {
namespace {

const Statistic* first_that_needs_a_value(const Statistics& request) {
  const auto found = std::ranges::find_if(
      request.wanted, [](const Statistic& each) { return operation_of(each).needs_a_value; });
  return found != request.wanted.end() ? &*found : nullptr;
}

/// An empty cell cannot make a count wrong, as it can a mean, so counts alone take it for a NaN.
bool only_counts(const Statistics& request) {
  return std::ranges::all_of(request.wanted,
                             [](const Statistic& each) {
                               return each == Statistic{Reduction::nans} ||
                                      each == Statistic{Reduction::infs} ||
                                      each == Statistic{Reduction::count};
                             }) &&
         (request.require_finite || accumulators_for(request).has<NonFinites>());
}

/// Integers have no NaN to stand for an empty cell, but it counts as it does among floats.
void count_every_cell(Report& report) {
  if (!report.vector) return;
  for (Value& value : report.vector->values) {
    if (value.name == name_of(Reduction::count))
      value = {value.name, static_cast<double>(report.vector->n), std::to_string(report.vector->n),
               true};
  }
}

void make_passes(Run& run, VectorRun& vectors, const VectorInput& input, Survey& survey) {
  ThreadPool no_other_threads(1);
  const auto take_chunk = [&](Chunk& chunk) {
    for_each_column(chunk, survey.plan().dtype, survey.plan().series, [&](const Stretch& stretch) {
      survey.take(stretch, {chunk.lane, *chunk.backend, chunk.report, no_other_threads});
    });
  };
  for (bool goes_on = true; goes_on;) {
    if (vectors.is_resident() && input.generated) {
      survey.take(
          {.count = input.generated->n, .values = {nullptr, generator_for(*input.generated, 0)}},
          {0, run.backend(), run.report(), run.pool()});
    } else {
      vectors.stream({take_chunk});
    }
    goes_on = survey.end_pass();
    if (goes_on) vectors.operands().rewind();
  }
}

/// In a table, an array or a column with no values does not cost the others their row.
void reduce_array(Run& run, VectorRun& vectors, const VectorInput& input, const Statistics& request,
                  bool is_in_a_table) {
  Operands& operands = vectors.operands();
  const std::string name = operands.sources()[0]->name();
  std::vector<std::string> columns = operands.sources()[0]->column_names();
  if (!request.axes.empty()) columns.clear();
  is_in_a_table = is_in_a_table || columns.size() > 1;
  if (!operands.outline().open_ended && !is_in_a_table)
    require_values(operands.outline().size(), request, name);
  const AccumulatorSet keeps = accumulators_for(request);
  const bool verifying = run.options().verify.value_or(input.generated.has_value());
  // The reference takes the elements as they come, and so shares no index arithmetic.
  if ((keeps.has<Places>() && verifying) || request.require_finite) operands.use_c_order();
  if (Survey::takes_several_passes(request)) operands.prepare_to_repeat();
  const Outline outline = operands.outline();
  // With no result to hold, the GPU can generate any length, a piece at a time.
  vectors.plan({.problem = {Family::reduce, outline.dtype, 0, {}, keeps},
                .rung = first_rung_off_the_ladder(request),
                .needs_the_host = input.skip_nan});
  if (run.options().dry_run) return;

  const std::size_t series = std::max<std::size_t>(columns.size(), 1);
  Survey survey(request, {outline.dtype, series, outline.open_ended ? 0 : outline.size() / series,
                          vectors.lanes(), run.gpu() != nullptr, input.skip_nan, verifying, name,
                          outline.fortran_order ? std::optional(outline.shape) : std::nullopt,
                          operands.sources()[0]->column_types()});
  make_passes(run, vectors, input, survey);
  VectorResult each = run.report().vector.value_or(VectorResult{});
  each.n /= series;
  if (series > 1) each.shape = {each.n};
  for (std::size_t k = 0; k < series; ++k) {
    if (!columns.empty()) each.name = columns[k];
    each.dtype = name_of(survey.type_of(k));
    if (input.skip_nan) each.skipped = survey.skipped(k);
    run.report().vector = each;
    if (!is_in_a_table) require_values(survey.count(k), request, name);
    conclude(run, survey, k, series > 1 ? fmt::format("{}, column {}", name, columns[k]) : name);
    if (!input.skip_nan && only_counts(request)) count_every_cell(run.report());
    if (series > 1 || (input.text.all_columns && !columns.empty()))
      file_result_under(columns[k], run.report());
  }
}

/// What concerns the array as a whole takes a pass of its own.
void reduce_array_along_axes(Run& run, VectorRun& vectors, const VectorInput& input,
                             const Statistics& request, AxisResults& results) {
  if (request.require_finite || request.bins > 0) {
    reduce_array(run, vectors, input, {{}, 0, request.axes, request.require_finite, request.bins},
                 true);
  }
  results.add(vectors);
}

}  // namespace

void check_request(const Statistics& request, const gpu::Rung& rung) {
  gpu::check_reductions(rung, request.wanted);
  if (rung.inexact_sum && (request.require_finite || !request.axes.empty()))
    fail_usage("@kernel {} can only sum; use @kernel exact for @axis or @require_finite",
               rung.name);
  for (const double percent : percents_in(request)) {
    if (!(percent >= 0 && percent <= 100))
      fail_usage("@op p{}: a percentile is from 0 to 100", percent);
  }
}

void require_values(std::uint64_t count, const Statistics& request, std::string_view source) {
  if (const Statistic* needy = first_that_needs_a_value(request); count == 0 && needy != nullptr)
    fail("{}: there is nothing to reduce: no values, so no {}", source, name_of(*needy));
}

const gpu::Rung* first_rung_off_the_ladder(const Statistics& request) {
  return accumulators_for(request).bits == 0 && !percents_in(request).empty() ? &gpu::digits_rung
                                                                              : nullptr;
}

void conclude(Run& run, const Survey& survey, std::size_t series, const std::string& name) {
  Report& report = run.report();
  const Statistics& request = survey.request();
  const DType dtype = survey.type_of(series);
  const bool verifying = survey.plan().verifying;
  VectorResult result = report.vector.value_or(VectorResult{});
  if (const Statistic* needy = first_that_needs_a_value(request);
      survey.count(series) == 0 && needy != nullptr)
    run.log().write(LogLevel::warning, "{}: it has no values, so its {} is given as nan", name,
                    name_of(*needy));
  if (verifying && report.launch && run.rung().inexact_sum && is_float(dtype)) {
    const std::uint64_t launched =
        report.stream ? report.stream->chunk_bytes / size_of(dtype) : result.n;
    result.sum_error_bound =
        survey.reference(series).rounding_bound(dtype, launched, *report.launch);
  }
  for (const Statistic& statistic : request.wanted) {
    const Answer found = survey.answer(series, statistic);
    result.values.push_back(reported_value(statistic, found, dtype));
    if (survey.count(series) <= request.ddof && survey.count(series) > 0 &&
        (statistic == Statistic{Reduction::variance} ||
         statistic == Statistic{Reduction::standard_deviation})) {
      run.log().write(LogLevel::warning,
                      "{}: @ddof {} leaves nothing of its {}, so its spread is nan", name,
                      request.ddof, counted(survey.count(series), "value"));
    }
    if (!verifying) continue;
    const auto verdict = survey.judge(series, statistic, found, result.sum_error_bound);
    if (result.sum_error_bound) result.sum_error = verdict.error;
    if (!verdict.mismatch.empty()) report.mismatch = verdict.mismatch;
  }
  if (verifying) report.verified = report.mismatch.empty();
  result.first_non_finite = survey.first_non_finite(series);
  result.distribution = survey.distribution(series);
  report.vector = std::move(result);
}

Report reduce_files(const VectorInput& input, const Statistics& request, const VectorOutput& output,
                    bool labelled, const Options& options) {
  Run run(operation_of(Family::reduce), options);
  return run.perform([&] {
    check_request(request, run.rung());
    Inputs::check(run.operation(), input, 1, 1);
    if (request.axes.empty() && !output.path.empty())
      fail_usage("@output is for results along an @axis");
    check_output_name(input, output);
    VectorInput reading = input;
    reading.skip_nan = input.skip_nan || only_counts(request);
    Inputs inputs = open_inputs(run, reading, 1);
    std::optional<AxisResults> along_axes;
    const VectorOutput private_output = as_private_as(input, output);
    if (!request.axes.empty())
      along_axes.emplace(run, input, inputs, request, private_output, labelled);

    const auto reduce_sources = [&](Sources sources) {
      VectorRun vectors(run, input, std::move(sources));
      if (!along_axes)
        return reduce_array(run, vectors, input, request, inputs.tensor_names().size() > 1);
      along_axes->prepare(vectors.operands());
      reduce_array_along_axes(run, vectors, input, request, *along_axes);
    };
    const Columns columns = along_axes ? Columns::together : Columns::apart;
    if (inputs.tensor_files().empty())
      reduce_sources(
          timed("read", run.report().timing_ms.read, [&] { return inputs.open(columns); }));
    // An array that cannot be read is found before any work.
    for (const std::string& name : inputs.tensor_names())
      inputs.tensor_files()[0]->outline_of(name);
    for (const std::string& name : inputs.tensor_names()) {
      reduce_sources(inputs.open(name));
      file_result_under(name, run.report());
    }
    if (along_axes) along_axes->commit();
    keep_only_result(run.report());
  });
}

Report statistics(const VectorInput& input, const Statistics& request, const VectorOutput& output,
                  const Options& options) {
  return reduce_files(input, request, output, false, options);
}

Report reduce(const VectorInput& input, const std::vector<Reduction>& reductions,
              const Options& options) {
  return statistics(input, {{reductions.begin(), reductions.end()}}, {}, options);
}

}  // namespace cudakit
