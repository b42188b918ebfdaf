// Each panel draws below `top`, and returns where it ends.
#pragma once

#include "report/plot/canvas.hpp"
#include "sweep/sweep.hpp"

namespace cudakit::plot {

/// The rows of one line, or of one heat map.
struct Series {
  std::string name;
  std::vector<const sweep::Row*> rows{};
};

/// Bandwidth, or where that is not known, launches a second: either way, higher is better.
struct Speed {
  bool is_bandwidth = true;
  std::optional<double> peak{};

  [[nodiscard]] double of(const sweep::Row& row) const {
    if (!row.time) return 0;
    return is_bandwidth ? row.bandwidth_gbs.value_or(0) : 1000 / row.time->median_ms;
  }
  [[nodiscard]] const char* unit() const { return is_bandwidth ? "GB/s" : "launches a second"; }
};

/// Against the block size, or with `by_size` against the problem's.
double draw_lines(Canvas& canvas, double top, const std::vector<Series>& lines, bool by_size,
                  const Speed& speed);
double draw_heat_map(Canvas& canvas, double top, const Series& series, const Speed& speed);

}  // namespace cudakit::plot
