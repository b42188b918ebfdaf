#include "report/sweep_tsv.hpp"

#include <fmt/format.h>

#include "sweep/rows.hpp"

namespace cudakit {
namespace {

using sweep::Row;

std::string number(std::optional<double> value) {
  return value ? fmt::format("{:.6g}", *value) : "";
}

std::string median_cell(const std::optional<Row>& row) {
  return row && row->time ? number(row->time->median_ms) : "";
}

/// Each row starts with what it is of.
std::string line_of(const Row& row, std::vector<std::string> cells) {
  cells.insert(cells.begin(), {format_size(row.size), inert_name(series_of(row)),
                               sweep::format_extent(row.launch.block)});
  return tab_separated(std::move(cells));
}

Lines headed_by(std::vector<std::string> titles) {
  titles.insert(titles.begin(), {"size", "kernel", "block"});
  return {tab_separated(std::move(titles))};
}

Lines plan_of(const sweep::SweepReport& report) {
  Lines lines = headed_by({"grid", "idle_threads", "reason"});
  for (const Row& row : report.rows) {
    const bool runs = row.status == sweep::RowStatus::ok;
    lines.push_back(line_of(
        row, {runs ? sweep::format_extent(row.launch.grid) : "",
              runs ? std::to_string(row.launch.idle_threads) : "", inert_name(row.reason)}));
  }
  return lines;
}

}  // namespace

Lines to_tsv(const sweep::SweepReport& report) {
  if (report.dry_run) return plan_of(report);
  Lines lines = headed_by({"median_ms", "noise", "bandwidth_gbs", "percent_of_peak", "cache_warm",
                           "occupancy", "occupancy_limit", "best", "status", "reason", "checked_by",
                           "gflops", "original", "speedup", "share", "launches"});
  for (const Row& row : report.rows) {
    lines.push_back(line_of(
        row, {median_cell(row), row.time ? number(row.time->noise) : "", number(row.bandwidth_gbs),
              number(report.percent_of_peak(row)), fmt::format("{}", row.cache_warm),
              number(row.launch.occupancy), row.launch.occupancy_limit, fmt::format("{}", row.best),
              name_of(row.status), inert_name(row.reason), name_of(row.checked_by),
              number(row.gflops()), row.program ? fmt::format("{}", row.program->original) : "",
              row.program ? number(row.program->speedup) : "",
              row.program ? number(row.program->share) : "",
              row.program ? std::to_string(row.program->launches) : ""}));
  }
  return lines;
}

Lines to_tsv(const sweep::Comparison& comparison) {
  Lines lines = headed_by({"old_ms", "new_ms", "change", "noise", "verdict"});
  for (const sweep::Change& change : comparison.changes) {
    lines.push_back(line_of(
        change.row(), {median_cell(change.before), median_cell(change.after), number(change.change),
                       change.change ? number(change.noise) : "", name_of(change.verdict)}));
  }
  return lines;
}

}  // namespace cudakit
