#include "sweep/advice.hpp"

#include <algorithm>
#include <cctype>

#include "base/text/phrase.hpp"
#include "base/text/text.hpp"
#include "core/host_device.hpp"
#include "sweep/rows.hpp"
#include "sweep/timing/ranking.hpp"

namespace cudakit::sweep {
namespace {

using Rows = std::span<const Row>;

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
  if (const auto gflops = winner.gflops()) text += fmt::format(", at {:.0f} GFLOP/s", *gflops);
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
  const auto blocks = static_cast<double>(count_of(launch.grid));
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
    if (!row.time || median_of(row) < median_of(winner)) continue;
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

std::vector<std::string> advise(const SweepReport& report) {
  const auto groups = by_contest(report.rows);
  std::vector<std::string> advice;
  for (const Rows rows : groups) {
    const Row* winner = winner_of(rows);
    if (winner == nullptr) continue;
    const auto say = [&](std::string clause) {
      if (groups.size() > 1) clause.insert(0, fmt::format("for {}, ", format_size(winner->size)));
      clause[0] = static_cast<char>(std::toupper(clause[0]));
      advice.push_back(std::move(clause));
    };
    const std::string block = format_extent(winner->launch.block);
    if (!report.call.empty() && winner->checked_by == CheckedBy::nothing) {
      say(
          phrase("nothing checked the result of block {}, so it is not recommended: that takes "
                 "another block that agrees, @reference or @expect.",
                 block));
    } else if (winner->has_gap) {
      say(
          phrase("block {} is the fastest, but is not recommended, since it leaves part of its "
                 "output unwritten. If that is meant, give @reference or @expect.",
                 block));
    } else if (rows.size() > 1) {
      say("use " + what_to_use(report, rows, *winner));
      advice.push_back(about_the_slowest(rows, *winner));
      if (const double rounding = std::ranges::max(rows, {}, &Row::rounding).rounding;
          rounding > 0) {
        advice.push_back(
            fmt::format("The results differ by up to {:.1e} of their size, as another order of "
                        "rounding can make them.",
                        rounding));
      }
    }
  }
  std::erase(advice, "");
  return advice;
}

std::vector<std::string> gather_warnings(const std::vector<Row>& rows) {
  struct Kind {
    std::string series;
    std::string text;
    std::vector<std::string> blocks{};
  };
  // Rows differ in which element is the first.
  const auto gist = [](const std::string& text) { return text.substr(0, text.find('[')); };
  std::vector<Kind> kinds;
  for (const Row& row : rows) {
    for (const std::string& text : row.warnings) {
      auto kind = std::ranges::find_if(kinds, [&](const Kind& each) {
        return each.series == series_of(row) && gist(each.text) == gist(text);
      });
      if (kind == kinds.end()) kind = kinds.insert(kind, {series_of(row), text});
      const std::string block = format_extent(row.launch.block);
      if (std::ranges::count(kind->blocks, block) == 0) kind->blocks.push_back(block);
    }
  }
  constexpr std::size_t most_named = 6;
  std::vector<std::string> warnings;
  warnings.reserve(kinds.size());
  for (const auto& [series, text, blocks] : kinds) {
    warnings.push_back(fmt::format(
        "{} with {}: {}", series,
        blocks.size() > most_named ? counted(blocks.size(), "block") : "block " + listed(blocks),
        text));
  }
  return warnings;
}

}  // namespace cudakit::sweep
