#include "array/statistics/survey.hpp"

#include <algorithm>
#include <utility>

#include "array/io/fortran_places.hpp"
#include "array/text/number_text.hpp"
#include "base/errors.hpp"
#include "base/threads/stage.hpp"

namespace cudakit {
namespace {

ReduceJob as_the_host_sees(ReduceJob values, const Stretch& stretch) {
  if (values.operand.on_device) values.operand = {stretch.on_host};
  return values;
}

}  // namespace

std::vector<double> percents_in(const Statistics& request) {
  std::vector<double> percents;
  for (const Statistic& statistic : request.wanted) {
    if (const auto percent = percent_of(statistic)) percents.push_back(*percent);
  }
  return percents;
}

Survey::Survey(const Statistics& request, Plan plan)
    : request_(request),
      plan_(std::move(plan)),
      keeps_(accumulators_for(request)),
      percents_(percents_in(request)),
      series_(plan_.series) {
  for (std::size_t k = 0; k < series_.size(); ++k) {
    Series& series = series_[k];
    series.dtype = plan_.types.empty() ? plan_.dtype : plan_.types[k];
    series.of_lane.resize(plan_.lanes);
    if (request.bins > 0) series.binning.emplace(request.bins);
    if (percents_.empty()) continue;
    series.selection.emplace(
        series.dtype, percents_,
        RadixSelection::Limits::choose(plan_.on_gpu, plan_.length, plan_.series), plan_.length,
        plan_.lanes);
  }
}

bool Survey::takes_several_passes(const Statistics& request) {
  return request.bins > 0 || !percents_in(request).empty();
}

void Survey::take(const Stretch& stretch, const Lane& lane) {
  Series& series = series_[stretch.series];
  const ReduceJob all{series.dtype, stretch.count, stretch.values, keeps_};
  std::optional<KeptValues> kept;
  // Gaps come without skip_nan only where they are just to be counted.
  if (plan_.skip_nan || !stretch.gaps.empty())
    timed("read", lane.report.timing_ms.read,
          [&] { kept.emplace(all, stretch.gaps, stretch.spare); });
  const ReduceJob& values = kept ? kept->job() : all;

  if (is_first_pass_) take_totals(stretch, all, kept ? &*kept : nullptr, lane);
  if (series.selection && !series.selection->is_done())
    lane.backend.run(series.selection->job_for(values, lane.index), lane.report);
  if (series.ranks && !series.ranks_are_counted) {
    const Stage stage("verify", lane.report.timing_ms.verify);
    series.ranks->take(as_the_host_sees(values, stretch), lane.pool);
  }
  if (series.binning && !series.binning->is_done()) {
    lane.pool.for_ranges(values.n, 1 << 18, [&](std::size_t first, std::size_t count) {
      series.binning->take(as_the_host_sees(values, stretch).part(first, count));
    });
  }
}

void Survey::take_totals(const Stretch& stretch, const ReduceJob& all, const KeptValues* kept,
                         const Lane& lane) {
  Findings& findings = series_[stretch.series].of_lane[lane.index];
  const ReduceJob& values = kept != nullptr ? kept->job() : all;
  findings.count += values.n;
  findings.skipped += all.n - values.n;
  if (keeps_.bits != 0) {
    Totals totals = lane.backend.run(values, lane.report);
    if (kept != nullptr && values.n < all.n) {
      totals.renumber([&](std::uint64_t index) { return kept->original_index(index); });
      totals.non_finites.merge({.earliness = ~kept->first_left_out()});
    }
    if (plan_.fortran_shape && keeps_.has<Places>()) {
      const Stage stage("read", lane.report.timing_ms.read);
      merge_in_c_order(std::exchange(totals.places, {}), all, stretch.first, *plan_.fortran_shape,
                       findings.totals.places);
    }
    findings.totals.merge(totals, stretch.first);
  }
  if (!plan_.verifying) return;
  const Stage stage("verify", lane.report.timing_ms.verify);
  if (!findings.reference) findings.reference = std::make_unique<ReferenceTally>();
  if (kept != nullptr) {
    findings.reference->add(all, stretch.first, true, stretch.gaps);
  } else {
    findings.reference->add(as_the_host_sees(all, stretch), stretch.first, lane.pool);
  }
}

bool Survey::end_pass() {
  bool goes_on = false;
  for (Series& series : series_) goes_on |= end_pass_of(series);
  is_first_pass_ = false;
  return goes_on;
}

bool Survey::end_pass_of(Series& series) const {
  Findings& all = series.of_lane[0];
  if (plan_.verifying && !all.reference) all.reference = std::make_unique<ReferenceTally>();
  for (; series.of_lane.size() > 1; series.of_lane.pop_back()) {
    const Findings& lane = series.of_lane.back();
    all.totals.merge(lane.totals, 0);
    all.count += lane.count;
    all.skipped += lane.skipped;
    if (lane.reference) all.reference->merge(*lane.reference);
  }
  if (series.binning && !series.binning->is_done()) series.binning->end_pass();
  series.ranks_are_counted = series.ranks.has_value();
  if (series.selection && !series.selection->is_done()) {
    if (!series.selection->end_pass()) fail("{}: it changed while it was read", plan_.name);
    if (series.selection->is_done() && plan_.verifying)
      series.ranks.emplace(series.dtype, series.selection->found());
  }
  return (series.binning && !series.binning->is_done()) ||
         (series.selection && !series.selection->is_done()) ||
         (series.ranks && !series.ranks_are_counted);
}

Answer Survey::answer(std::size_t series, const Statistic& statistic) const {
  const Findings& found = findings(series);
  const ReductionOp& op = operation_of(statistic);
  if (found.count == 0 && op.needs_a_value) return {.real = std::nan("")};
  const std::optional<double> percent = percent_of(statistic);
  if (const auto& selection = series_[series].selection; selection && percent)
    return {.real = selection->quantile(*percent)};
  return op.answer({found.totals, type_of(series), found.count, found.skipped, request_.ddof});
}

std::optional<std::uint64_t> Survey::first_non_finite(std::size_t series) const {
  const NonFinites& found = findings(series).totals.non_finites;
  return request_.require_finite && found.any() ? std::optional(found.first()) : std::nullopt;
}

std::optional<Distribution> Survey::distribution(std::size_t series) const {
  const std::optional<Binning>& binning = series_[series].binning;
  return binning ? std::optional(binning->distribution()) : std::nullopt;
}

ReferenceTally::Verdict Survey::judge(std::size_t series, const Statistic& statistic,
                                      const Answer& found, std::optional<double> bound) const {
  const std::optional<double> percent = percent_of(statistic);
  if (const auto& ranks = series_[series].ranks; ranks && percent)
    return {0, ranks->find_mismatch(statistic, found.real)};
  if (count(series) == 0 && operation_of(statistic).needs_a_value) return {};
  return reference(series).judge(std::get<Reduction>(statistic), found, type_of(series), bound,
                                 request_.ddof);
}

}  // namespace cudakit
