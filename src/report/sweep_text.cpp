#include "report/sweep_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/text.hpp"
#include "sweep/rows.hpp"
#include "sweep/timing/ranking.hpp"

namespace cudakit {
namespace {

using sweep::Row;

std::string bar_of(double share, Style style) {
  constexpr std::size_t width = 16;
  constexpr std::array eighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto filled =
      std::max<std::size_t>(static_cast<std::size_t>(std::lround(share * width * 8)), 1);
  if (!style.unicode) return fmt::format("{:<{}}", std::string((filled + 4) / 8, '#'), width);
  std::string bar;
  for (std::size_t k = 0; k < filled / 8; ++k) bar += "█";
  return bar + eighths[filled % 8] + std::string(width - (filled + 7) / 8, ' ');
}

std::string format_time(const std::optional<sweep::Measurement>& time) {
  if (!time) return "";
  return time->median_ms < 10 ? fmt::format("{:.1f} us", 1000 * time->median_ms)
                              : fmt::format("{:.1f} ms", time->median_ms);
}

std::string percent(std::optional<double> share, int decimals = 0) {
  return share ? fmt::format("{:.{}f}%", 100 * *share, decimals) : "";
}

std::string rounded(std::optional<double> value) {
  return value ? fmt::format("{:.0f}", *value) : "";
}

std::string speedup_of(const Row& row) {
  return row.program && row.program->speedup ? fmt::format("{:.2f}x", *row.program->speedup) : "";
}

std::string share_of(const Row& row) {
  return row.program && row.program->original ? percent(row.program->share) : "";
}

std::string block_of(const Row& row) {
  return (row.is_original() ? "yours: " : "") + sweep::format_extent(row.launch.block);
}

std::string verdict_of(const Row& row) {
  return fmt::format("{}: {}", name_of(row.status), printable(row.reason));
}

Lines describe_plan(const sweep::SweepReport& report) {
  Table table({{"size"}, {"kernel", false}, {"block"}, {"grid"}, {"idle threads"}});
  for (const Row& row : report.rows) {
    std::vector cells{format_size(row.size), series_of(row),
                      sweep::format_extent(row.launch.block)};
    if (row.status != sweep::RowStatus::ok) {
      table.add(cells, verdict_of(row));
      continue;
    }
    cells.insert(cells.end(),
                 {sweep::format_extent(row.launch.grid), std::to_string(row.launch.idle_threads)});
    table.add(cells);
  }
  return table.lines();
}

void add_rows(Table& table, const sweep::SweepReport& report, std::span<const Row> rows,
              Style style) {
  double fastest = HUGE_VAL;
  for (const Row& row : rows) fastest = std::min(fastest, sweep::median_of(row));
  const bool has_ties = std::ranges::count(rows, true, &Row::best) > 1;
  for (const Row& row : rows) {
    const bool has_sizes = rows.size() < report.rows.size() && !row.program;
    std::vector cells{has_sizes ? format_size(row.size) : "", series_of(row), share_of(row),
                      block_of(row)};
    if (!row.time) {
      table.add(cells, style.paint(verdict_of(row), Ink::red));
      continue;
    }

    const std::optional<double> of_peak = report.percent_of_peak(row);
    cells.insert(cells.end(),
                 {format_time(row.time), percent(row.time->noise, 1), speedup_of(row),
                  rounded(row.gflops()), rounded(row.bandwidth_gbs),
                  of_peak ? fmt::format("{:.0f}%{}", *of_peak, row.cache_warm ? "*" : "") : "",
                  percent(row.launch.occupancy), row.launch.occupancy_limit});
    const std::string bar = bar_of(fastest / sweep::median_of(row), style);
    if (row.checked_by == sweep::CheckedBy::nothing && (row.program || !report.call.empty())) {
      table.add(cells, bar + " unchecked");
    } else {
      table.add(cells,
                row.best ? style.paint(bar + (has_ties ? " tie" : " best"), Ink::green) : bar);
    }
  }
}

void add_paragraph(Lines& lines, std::string_view text) {
  constexpr std::size_t width = 100;
  while (text.size() > width && text.rfind(' ', width) != std::string_view::npos) {
    lines.emplace_back(text.substr(0, text.rfind(' ', width)));
    text.remove_prefix(lines.back().size() + 1);
  }
  lines.emplace_back(text);
}

}  // namespace

Lines describe_subject(const sweep::SweepReport& report) {
  Lines lines;
  if (const auto& device = report.device) {
    lines.push_back(device->peak_bandwidth_gbs
                        ? fmt::format("device   gpu:{}, {}, {:.0f} GB/s peak",
                                      device->index.value_or(0), device->name,
                                      *device->peak_bandwidth_gbs)
                        : fmt::format("device   none ({})", device->reason));
  }
  const auto sizes = by_contest(report.rows);
  std::string extent =
      sizes.size() == 1 ? format_size(sizes[0][0].size) : counted(sizes.size(), "size");
  if (sizes.empty() || report.rows[0].program)
    extent = sizes.empty() ? "not run" : counted(sizes.size(), "kernel");
  lines.push_back(fmt::format("sweep    {}, {}{}", report.subject, extent,
                              report.dtype.empty() ? "" : " x " + report.dtype));
  if (!report.call.empty()) lines.push_back("call     " + report.call);
  for (std::string& line : lines) line = printable(line);
  return lines;
}

Lines describe_sweep(const sweep::SweepReport& report, Style style) {
  if (report.dry_run) return report.rows.empty() ? report.advice : describe_plan(report);
  Table table({{"size"},
               {"kernel", false},
               {"share"},
               {"block"},
               {"median"},
               {"noise"},
               {"speedup"},
               {"GFLOP/s"},
               {"GB/s"},
               {"of peak"},
               {"occupancy"},
               {"limited by", false}});
  for (const std::span<const Row> rows : by_contest(report.rows))
    add_rows(table, report, rows, style);
  Lines lines = table.lines();
  if (std::ranges::any_of(report.rows,
                          [](const Row& row) { return row.bandwidth_gbs && row.cache_warm; })) {
    lines.emplace_back(
        "* So small that its writes can stay warm in the L2 cache, though that is flushed first.");
  }
  if (!report.advice.empty()) lines.emplace_back();
  for (const std::string& sentence : report.advice) add_paragraph(lines, printable(sentence));
  return lines;
}

Lines describe_comparison(const sweep::Comparison& comparison, Style style) {
  Table table({{"size"}, {"kernel", false}, {"block"}, {"old"}, {"new"}, {"change"}, {"noise"}});
  const auto outcome_of = [](const std::optional<Row>& row) -> std::string {
    if (!row) return "-";
    return row->time ? format_time(row->time) : name_of(row->status);
  };
  for (const sweep::Change& change : comparison.changes) {
    const Row& row = change.row();
    const std::string verdict = name_of(change.verdict);
    const bool better =
        change.verdict == sweep::Verdict::faster || change.verdict == sweep::Verdict::mended;
    table.add({format_size(row.size), series_of(row), sweep::format_extent(row.launch.block),
               outcome_of(change.before), outcome_of(change.after),
               change.change ? fmt::format("{:+.1f}%", 100 * *change.change) : "",
               change.change ? percent(change.noise, 1) : ""},
              better || change.is_regression()
                  ? style.paint(verdict, better ? Ink::green : Ink::red)
                  : verdict);
  }
  return table.lines();
}

}  // namespace cudakit
