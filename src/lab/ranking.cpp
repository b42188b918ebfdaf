#include "lab/ranking.hpp"

#include <algorithm>
#include <cmath>

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "core/host_device.hpp"
#include "lab/rows.hpp"

namespace cudakit::lab {
namespace {

using Rows = std::span<const Row>;

double median_of(const Row& row) {
  return row.time ? row.time->median_ms : HUGE_VAL;
}

/// The slowest median that ties with the fastest. Ties stop at the first row that is clearly
/// slower, so that a noisy row cannot pass a quiet one that beat it.
double slowest_tie(Rows rows) {
  std::vector<Measurement> times;
  for (const Row& row : rows) {
    if (row.time) times.push_back(*row.time);
  }
  std::ranges::sort(times, {}, &Measurement::median_ms);
  double slowest = 0;
  for (const Measurement& time : times) {
    if (time.median_ms > times[0].median_ms * (1 + tie_margin(times[0], time))) break;
    slowest = time.median_ms;
  }
  return slowest;
}

/// "a, b and c".
std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = items.back();
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

std::string label_of(const Row& row, const Row& winner) {
  const std::string block = format_extent(row.launch.block);
  return series_of(row) == series_of(winner) ? block
                                             : fmt::format("{} at {}", series_of(row), block);
}

std::string what_to_use(const SweepReport& report, Rows rows, const Row& winner) {
  const bool one_series =
      std::ranges::count(rows, series_of(winner), series_of) == std::ssize(rows);
  std::string text = fmt::format("{}block {}", one_series ? "" : series_of(winner) + " with ",
                                 format_extent(winner.launch.block));
  if (const auto percent = report.percent_of_peak(winner))
    text += fmt::format(", at {:.0f}% of the memory's peak", *percent);
  std::vector<std::string> ties;
  for (const Row& row : rows) {
    if (row.best && &row != &winner) ties.push_back(label_of(row, winner));
  }
  if (ties.empty()) return text + ".";
  constexpr std::size_t most_named = 4;
  return fmt::format("{}; {} {} with it.", text,
                     ties.size() > most_named ? counted(ties.size(), "other row") : listed(ties),
                     ties.size() == 1 ? "ties" : "tie");
}

std::string why_slow(const Row& slow, const Row& winner) {
  const LaunchReport& launch = slow.launch;
  const std::uint64_t threads = slow.block_threads();
  const double occupancy = launch.occupancy.value_or(1);
  std::vector<std::string> causes;
  if (const std::uint64_t lanes = divide_up(threads, warp_threads) * warp_threads;
      10 * threads < 9 * lanes) {
    causes.push_back(fmt::format("it leaves {} of {} lanes idle (threads run in warps of 32)",
                                 lanes - threads, lanes));
  }
  if (occupancy < 0.9 * winner.launch.occupancy.value_or(0)) {
    causes.push_back(fmt::format("it fills only {:.0f}% of the GPU's thread slots (limited by {})",
                                 100 * occupancy, launch.occupancy_limit));
  }
  const auto blocks = static_cast<double>(launch.grid[0] * launch.grid[1]);
  // No GPU starts blocks much faster than one a nanosecond.
  if (const double each_ns = median_of(slow) * 1e6 / blocks;
      each_ns < 1.5 && threads < winner.block_threads()) {
    causes.push_back(
        fmt::format("the GPU has to start {:.0f} blocks (one every {:.1f} ns)", blocks, each_ns));
  }
  if (causes.empty() && launch.block[1] > 1 && launch.block[0] < warp_threads &&
      launch.block[0] < winner.launch.block[0]) {
    causes.push_back(
        fmt::format("each warp is spread over {} rows of the data",
                    std::min(divide_up(warp_threads, launch.block[0]), launch.block[1])));
  }
  return listed(causes);
}

std::string about_the_slowest(Rows rows, const Row& winner) {
  const Row* slowest = &winner;
  const Row* rival = nullptr;  // The best row of the slowest other series.
  for (const Row& row : rows) {
    if (!row.time) continue;
    const auto is_faster_sibling = [&](const Row& other) {
      return series_of(other) == series_of(row) && median_of(other) < median_of(row);
    };
    if (series_of(row) == series_of(winner)) {
      if (median_of(row) > median_of(*slowest)) slowest = &row;
    } else if (!row.best && std::ranges::none_of(rows, is_faster_sibling) &&
               (rival == nullptr || median_of(row) > median_of(*rival))) {
      rival = &row;
    }
  }
  std::vector<std::string> findings;
  if (!slowest->best) {
    const std::string why = why_slow(*slowest, winner);
    findings.push_back(
        fmt::format("Block {} takes {:.2f}x as long{}", format_extent(slowest->launch.block),
                    median_of(*slowest) / median_of(winner),
                    why.empty() ? ", though nothing that is measured here says why" : ": " + why));
  }
  if (rival != nullptr) {
    findings.push_back(fmt::format("{} takes {:.2f}x as long even at its best block",
                                   series_of(*rival), median_of(*rival) / median_of(winner)));
  }
  return findings.empty() ? "" : join(findings, "; ") + ".";
}

}  // namespace

double tie_margin(const Measurement& first, const Measurement& second) {
  // However quiet the samples, medians move this much from one process to the next.
  constexpr double least_share = 0.005;
  constexpr double least_ms = 0.0003;
  return std::max(
      {2 * std::hypot(first.noise, second.noise), least_share, least_ms / first.median_ms});
}

void rank(SweepReport& report) {
  const double peak =
      report.device ? report.device->peak_bandwidth_gbs.value_or(HUGE_VAL) : HUGE_VAL;
  for (const std::span<Row> rows : by_size(report.rows)) {
    const Row& fastest = *std::ranges::min_element(rows, {}, median_of);
    const auto speed_of = [](const Row& row) {
      return static_cast<double>(row.bytes) / median_of(row) / 1e6;
    };
    // The bytes of a user's kernel are a guess, and a speed past the peak shows it wrong.
    const bool credible = report.call.empty() || fastest.cache_warm || speed_of(fastest) <= peak;
    const double last_tie = slowest_tie(rows);
    for (Row& row : rows) {
      row.best = median_of(row) <= last_tie;
      if (row.time && row.bytes > 0 && credible) row.bandwidth_gbs = speed_of(row);
    }
  }
}

const Row* winner_of(Rows rows) {
  const double last_tie = slowest_tie(rows);
  const auto unusualness = [](const Row& row) {
    return std::pair(row.distance_from_usual(), median_of(row));
  };
  const Row* winner = nullptr;
  for (const Row& row : rows) {
    if (median_of(row) <= last_tie &&
        (winner == nullptr || unusualness(row) < unusualness(*winner)))
      winner = &row;
  }
  return winner;
}

std::vector<std::string> advise(const SweepReport& report) {
  const auto groups = by_size(report.rows);
  std::vector<std::string> advice;
  for (const Rows rows : groups) {
    const Row* winner = winner_of(rows);
    if (winner == nullptr || rows.size() == 1) continue;
    advice.push_back(
        (groups.size() > 1 ? fmt::format("For {}, use ", format_size(winner->size)) : "Use ") +
        what_to_use(report, rows, *winner));
    if (const std::string slowest = about_the_slowest(rows, *winner); !slowest.empty())
      advice.push_back(slowest);
  }
  return advice;
}

}  // namespace cudakit::lab
