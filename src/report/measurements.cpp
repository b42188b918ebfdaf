#include "report/measurements.hpp"

#include <fmt/format.h>

#include "base/text/text.hpp"

#include <array>

namespace cudakit {
namespace {

constexpr std::array measurement_titles{"brightness", "p1", "median", "p99", "black", "white"};

void add_cells(std::vector<std::string>& cells, const Measurement& found, bool for_terminal) {
  cells.push_back(fmt::format("{:.{}f}", found.brightness, for_terminal ? 1 : 3));
  for (const double level : {found.p1, found.median, found.p99})
    cells.push_back(for_terminal ? fmt::format("{:.0f}", level) : fmt::format("{:.6g}", level));
  for (const double share : {found.black, found.white})
    cells.push_back(for_terminal ? fmt::format("{:.1f}%", 100 * share)
                                 : fmt::format("{:.6f}", share));
}

/// A terminal has them beside the lift. Scripts count the columns, so there they come last.
void add_local(std::vector<std::string>& cells, const std::string& shadows,
               const std::string& denoise, bool for_terminal) {
  cells.insert(cells.end() - (for_terminal ? std::ssize(measurement_titles) : 0),
               {shadows, denoise});
}

void add_adjustment(std::vector<std::string>& cells, const ToneReport& tone, bool for_terminal) {
  const auto stops = [&](double value) {
    return for_terminal ? fmt::format("{:+.2f}", value) : fmt::format("{}", value);
  };
  const Adjustment& adjustment = tone.adjustment;
  cells.insert(cells.end(), {stops(adjustment.exposure), stops(adjustment.lift)});
  add_cells(cells, tone.after.value_or(Measurement{}), for_terminal);
  add_local(cells, stops(adjustment.shadows),
            for_terminal ? fmt::format("{:.1f}", adjustment.denoise)
                         : fmt::format("{}", adjustment.denoise),
            for_terminal);
}

}  // namespace

Lines describe_measurements(const Report& report, bool with_adjustment, bool for_terminal) {
  std::vector<std::string> titles{"file", "width", "height"};
  titles.insert(titles.end(), measurement_titles.begin(), measurement_titles.end());
  if (with_adjustment) {
    titles.insert(titles.end(), {"exposure", "lift"});
    for (const std::string title : measurement_titles)
      titles.push_back((for_terminal ? (title == "brightness" ? "gives " : "") : "after_") + title);
    add_local(titles, "shadows", "denoise", for_terminal);
  }
  std::vector<Table::Column> columns;
  columns.reserve(titles.size());
  for (const std::string& title : titles) columns.push_back({title, title != "file"});
  Table table(std::move(columns));
  Lines lines{tab_separated(titles)};
  for (const FileReport& file : report.files) {
    const ToneReport& tone = file.tone;
    if (!tone.before) continue;
    std::vector<std::string> cells{for_terminal ? file.input : inert_path(file.input),
                                   std::to_string(file.width), std::to_string(file.height)};
    add_cells(cells, *tone.before, for_terminal);
    if (with_adjustment) add_adjustment(cells, tone, for_terminal);
    for_terminal ? table.add(cells) : lines.push_back(tab_separated(std::move(cells)));
  }
  return for_terminal ? table.lines() : lines;
}

}  // namespace cudakit
