#include "api/reduce_axes.hpp"

#include <algorithm>
#include <utility>

#include "api/reduce.hpp"
#include "array/statistics/tiling.hpp"
#include "base/errors.hpp"
#include "base/threads/stage.hpp"

namespace cudakit {
namespace {

/// Turned round, an array in Fortran order is one in C order. That does if no order is changed by
/// it: that of the results, or that of the places in a line.
bool can_be_read_as_it_lies(const Shape& shape, const std::vector<bool>& reduced,
                            const Statistics& request) {
  std::array<int, 2> long_axes{};
  for (std::size_t k = 0; k < shape.size(); ++k)
    long_axes[reduced[k] ? 1 : 0] += shape[k] > 1 ? 1 : 0;
  return long_axes[0] <= 1 && (long_axes[1] <= 1 || !accumulators_for(request).has<Places>()) &&
         !request.require_finite;
}

}  // namespace

AxisResults::AxisResults(Run& run, const VectorInput& input, const Inputs& inputs,
                         Statistics request, const VectorOutput& output, bool labelled)
    : run_(run), input_(input), request_(std::move(request)), output_(output), labelled_(labelled) {
  // Each is an array with a name, so none may come twice.
  for (const Statistic& statistic : std::exchange(request_.wanted, {})) {
    if (std::ranges::count(request_.wanted, statistic) == 0) request_.wanted.push_back(statistic);
  }
  std::vector<Tensor> arrays;
  for (const std::string& name : inputs.tensor_names()) {
    TensorFile& file = *inputs.tensor_files()[0];
    arrays.push_back(reduced(name, file.outline_of(name), file.name_of(name)));
  }
  if (!arrays.empty())
    results_ =
        std::make_unique<AxisOutput>(arrays, request_.wanted, output, labelled, run.options());
}

Tensor AxisResults::reduced(const std::string& name, const Outline& outline,
                            const std::string& source) const {
  const Outline left{
      outline.dtype,
      without_axes(outline.shape, reduced_axes(request_.axes, outline.shape, source))};
  if (!is_addressable(left.shape))
    fail("{}: the result, {}, is larger than any file", source, format_shape(left));
  if (left.size() > 0) require_values(outline.size(), request_, source);
  return {name, left};
}

void AxisResults::prepare(Operands& operands) const {
  if (run_.options().dry_run) return;
  const Outline& outline = operands.outline();
  const std::string name = operands.sources()[0]->name();
  if (outline.fortran_order &&
      !can_be_read_as_it_lies(outline.shape, reduced_axes(request_.axes, outline.shape, name),
                              request_))
    operands.use_c_order();
  const bool is_table = operands.sources()[0]->empty_rows() != nullptr;
  operands.prepare_to_repeat();
  timed("read", run_.report().timing_ms.read, [&] { operands.rewind(); });
  if (is_table && operands.outline().size() == 0)
    fail("{}: there is nothing to reduce: the table has no rows", name);
  if (operands.sources()[0]->has_gaps())
    fail("{}: along an @axis, a missing cell has to be a NaN; give @dtype f64", name);
}

void AxisResults::add(VectorRun& vectors) {
  Source& source = *vectors.operands().sources()[0];
  const Tensor left = reduced("", vectors.operands().outline(), source.name());
  const Options& options = run_.options();
  if (!results_)
    results_ = std::make_unique<AxisOutput>(std::vector{left}, request_.wanted, output_, labelled_,
                                            options);
  Report& report = run_.report();
  const VectorResult of_the_whole = report.vector.value_or(VectorResult{});
  vectors.plan(
      {.problem = {Family::reduce, left.outline.dtype, 0, {}, accumulators_for(request_.wanted)},
       .needs_the_host = true});
  VectorResult result = report.vector.value_or(VectorResult{});
  result.first_non_finite = of_the_whole.first_non_finite;
  result.distribution = of_the_whole.distribution;
  result.reduced_shape = left.outline.shape;
  result.output = output_.path;
  if (!options.dry_run) {
    const bool verifying = options.verify.value_or(input_.generated.has_value());
    const Statistics along{request_.wanted, request_.ddof, request_.axes};
    results_->start_array();
    const std::string mismatch =
        reduce_along_axes({source, along, input_.skip_nan, verifying,
                           [&](auto&&... tile) { results_->encode(tile...); },
                           [&](const EncodedTile& tile) { results_->deliver(tile); }},
                          run_.gpu(), run_.pool().threads(), options, report);
    result.values = results_->finish_array();
    if (!mismatch.empty()) report.mismatch = mismatch;
    if (verifying) report.verified = report.mismatch.empty();
  }
  report.vector = std::move(result);
}

void AxisResults::commit() {
  if (run_.options().dry_run || !run_.report().mismatch.empty()) return;
  timed("write", run_.report().timing_ms.write, [&] { results_->commit(); });
}

}  // namespace cudakit
