#include "report/plot/sweep_svg.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/plot/panels.hpp"
#include "sweep/rows.hpp"

namespace cudakit {

std::string to_svg(const sweep::SweepReport& report) {
  using sweep::Row;
  const std::vector<Row>& rows = report.rows;
  const bool has_sizes = !rows.empty() && !rows[0].program;
  const bool many_sizes = has_sizes && by_contest(rows).size() > 1;
  const bool against_size = many_sizes && std::ranges::all_of(rows, [&](const Row& row) {
                              return row.launch.block == rows[0].launch.block;
                            });
  std::vector<plot::Series> all;
  for (const Row& row : rows) {
    std::string name = series_of(row);
    if (many_sizes)
      name += against_size ? ", block " + sweep::format_extent(row.launch.block)
                           : ", size " + format_size(row.size);
    // A heat map has two sides.
    if (row.launch.block[2] > 1 && !against_size)
      name += fmt::format(", blocks {} deep", row.launch.block[2]);
    auto series = std::ranges::find(all, name, &plot::Series::name);
    if (series == all.end()) series = all.insert(series, {name});
    series->rows.push_back(&row);
  }
  plot::Speed speed{
      std::ranges::all_of(rows, [](const Row& row) { return !row.time || row.bandwidth_gbs; })};
  if (speed.is_bandwidth && report.device) speed.peak = report.device->peak_bandwidth_gbs;

  const std::string title =
      fmt::format("{}{}{}, on {}", report.subject, report.dtype.empty() ? "" : ", " + report.dtype,
                  many_sizes || !has_sizes ? "" : ", size " + format_size(rows[0].size),
                  report.device ? report.device->name : "a GPU");
  plot::Canvas canvas;
  canvas.text({64, 26}, title, {"start", 15, "#111", true});
  double top = 40;
  std::vector<plot::Series> lines;
  for (const plot::Series& series : all) {
    if (!against_size &&
        std::ranges::any_of(series.rows, [](const Row* row) { return row->launch.block[1] > 1; })) {
      top = draw_heat_map(canvas, top, series, speed);
    } else {
      lines.push_back(series);
    }
  }
  if (!lines.empty()) top = draw_lines(canvas, top, lines, against_size, speed);
  return canvas.finish(title, top);
}

}  // namespace cudakit
