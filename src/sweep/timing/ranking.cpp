#include "sweep/timing/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "sweep/rows.hpp"

namespace cudakit::sweep {
namespace {

using Rows = std::span<const Row>;

/// A row with no check, or with a gap, may be fast for doing less. It cannot beat a sounder one.
bool is_in_the_running(const Row& row, Rows rows) {
  const auto soundness = [](const Row& each) {
    return std::tuple(each.time.has_value(), each.checked_by != CheckedBy::nothing, !each.has_gap);
  };
  const auto is_sounder = [&](const Row& other) { return soundness(other) > soundness(row); };
  return row.time && std::ranges::none_of(rows, is_sounder);
}

/// The slowest median that ties with the fastest. Ties stop at the first row that is clearly
/// slower, so that a noisy row cannot pass a quiet one that beat it.
double slowest_tie(Rows rows) {
  std::vector<Measurement> times;
  for (const Row& row : rows) {
    if (is_in_the_running(row, rows)) times.push_back(ranked_time_of(row));
  }
  std::ranges::sort(times, {}, &Measurement::median_ms);
  double slowest = 0;
  for (const Measurement& time : times) {
    if (time.median_ms > times[0].median_ms * (1 + tie_margin(times[0], time))) break;
    slowest = time.median_ms;
  }
  return slowest;
}

}  // namespace

double median_of(const Row& row) {
  if (!row.time) return HUGE_VAL;
  return row.program ? row.program->comparable_ms.value_or(row.time->median_ms)
                     : row.time->median_ms;
}

Measurement ranked_time_of(const Row& row) {
  // On a busy GPU, one process may time a launch up to a microsecond apart from the next.
  const double between_processes_ms = row.program && row.program->is_rebuilt ? 0.0005 : 0;
  const double noise = row.time ? row.time->noise : 0;
  return {median_of(row), std::max(noise, between_processes_ms / median_of(row))};
}

double least_margin(const Measurement& time) {
  // However quiet the samples, medians move this much from one process to the next.
  constexpr double least_share = 0.005;
  constexpr double least_ms = 0.0003;
  return std::max(least_share, least_ms / time.median_ms);
}

double tie_margin(const Measurement& first, const Measurement& second) {
  return std::max(2 * std::hypot(first.noise, second.noise), least_margin(first));
}

void rank(SweepReport& report) {
  const double peak =
      report.device ? report.device->peak_bandwidth_gbs.value_or(HUGE_VAL) : HUGE_VAL;
  for (const std::span<Row> rows : by_contest(report.rows)) {
    const Row& fastest = *std::ranges::min_element(rows, {}, median_of);
    const auto speed_of = [](const Row& row) {
      return static_cast<double>(row.bytes) / median_of(row) / 1e6;
    };
    // The bytes of a user's kernel are a guess, and a speed past the peak shows it wrong.
    const bool credible = report.call.empty() || fastest.cache_warm || speed_of(fastest) <= peak;
    const double last_tie = slowest_tie(rows);
    for (Row& row : rows) {
      row.best = median_of(row) <= last_tie && is_in_the_running(row, rows);
      if (row.time && row.bytes > 0 && credible) row.bandwidth_gbs = speed_of(row);
    }
  }
}

const Row* winner_of(Rows rows) {
  const double last_tie = slowest_tie(rows);
  const auto unusualness = [](const Row& row) {
    return std::tuple(!row.is_original(), row.distance_from_usual(), median_of(row));
  };
  const Row* winner = nullptr;
  for (const Row& row : rows) {
    if (median_of(row) <= last_tie && is_in_the_running(row, rows) &&
        (winner == nullptr || unusualness(row) < unusualness(*winner)))
      winner = &row;
  }
  return winner;
}

}  // namespace cudakit::sweep
