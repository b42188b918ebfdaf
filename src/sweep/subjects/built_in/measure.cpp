#include "sweep/subjects/built_in/measure.hpp"

#include "base/text/phrase.hpp"
#include "base/threads/stopwatch.hpp"
#include "sweep/rows.hpp"
#include "sweep/timing/sampler.hpp"

namespace cudakit::sweep {
namespace {

std::vector<std::size_t> still_ok(std::span<const Row> rows) {
  std::vector<std::size_t> places;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (rows[k].status == RowStatus::ok) places.push_back(k);
  }
  return places;
}

void check_and_time(Rig& rig, std::span<Row> rows, const SweepRequest& request) {
  const std::string size = format_size(rows[0].size);
  for (const std::size_t k : still_ok(rows)) {
    request.show_status(fmt::format("{}: checking row {} of {}", size, k + 1, rows.size()));
    rig.check(k);
  }

  const std::vector<std::size_t> timed = still_ok(rows);
  const Stopwatch watch;
  const std::vector<Measurement> times =
      sample_in_rounds({.candidates = timed.size(),
                        .sample = [&](std::size_t k) { return rig.sample(timed[k]); },
                        .seconds = [&] { return watch.milliseconds() / 1000; },
                        .max_seconds = request.max_seconds,
                        .on_round =
                            [&](std::size_t round, std::size_t left) {
                              request.show_status(fmt::format("{}: round {}, timing {} of {} rows",
                                                              size, round, left, rows.size()));
                            }});
  for (std::size_t k = 0; k < timed.size(); ++k) rows[timed[k]].time = times[k];
}

}  // namespace

void measure(std::vector<Row>& rows, const SweepRequest& request, std::uint64_t l2_bytes,
             const std::function<std::unique_ptr<Rig>(std::span<Row>)>& open_rig) {
  for (const std::span<Row> group : by_contest(rows)) {
    if (still_ok(group).empty()) continue;
    try {
      check_and_time(*open_rig(group), group, request);
    } catch (const DoesNotFit& shortage) {
      for (const std::size_t k : still_ok(group))
        group[k].reject(RowStatus::invalid, shortage.reason);
    }
    for (Row& row : group) row.cache_warm = row.bytes < 3 * l2_bytes;
  }
}

}  // namespace cudakit::sweep
