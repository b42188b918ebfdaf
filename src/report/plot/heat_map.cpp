#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/plot/panels.hpp"
#include "sweep/rows.hpp"

namespace cudakit::plot {
namespace {

constexpr double cells_left = 64;
constexpr double cell_height = 40;

/// From pale at 0 to dark blue at 1.
std::string shade(double share) {
  const auto channel = [&](double pale, double dark) {
    return std::lround(std::lerp(pale, dark, share));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(235, 8), channel(243, 81), channel(250, 156));
}

double place_in(const std::set<std::uint64_t>& values, std::uint64_t value) {
  return static_cast<double>(std::distance(values.begin(), values.find(value)));
}

}  // namespace

double draw_heat_map(Canvas& canvas, double top, const Series& series, const Speed& speed) {
  std::set<std::uint64_t> across;
  std::set<std::uint64_t> down;
  double lowest = HUGE_VAL;
  double highest = 0;
  for (const sweep::Row* row : series.rows) {
    across.insert(row->launch.block[0]);
    down.insert(row->launch.block[1]);
    if (row->time) lowest = std::min(lowest, speed.of(*row));
    highest = std::max(highest, speed.of(*row));
  }
  // Differences of a few percent must not look like the whole range.
  lowest = std::min(lowest, 0.75 * highest);
  const double cell_width = (Canvas::width - cells_left - 24) / static_cast<double>(across.size());
  const double first_y = top + 56;
  canvas.text({cells_left, top + 12},
              fmt::format("{}, {}{}", series.name, speed.unit(),
                          speed.peak ? fmt::format(" (the peak is {:.0f})", *speed.peak) : ""));
  canvas.text({(cells_left + Canvas::width - 24) / 2, first_y - 24}, "block width",
              {"middle", 12, "#666"});
  canvas.text({cells_left - 8, first_y - 6}, "height", {"end", 12, "#666"});
  for (const std::uint64_t x : across)
    canvas.text({cells_left + (place_in(across, x) + 0.5) * cell_width, first_y - 6},
                std::to_string(x), {"middle"});
  for (const std::uint64_t y : down)
    canvas.text({cells_left - 8, first_y + (place_in(down, y) + 0.5) * cell_height + 4},
                std::to_string(y), {"end"});

  for (const sweep::Row* row : series.rows) {
    const Point corner{cells_left + place_in(across, row->launch.block[0]) * cell_width,
                       first_y + place_in(down, row->launch.block[1]) * cell_height};
    const double share = row->time ? (speed.of(*row) - lowest) / (highest - lowest) : 0;
    canvas.box({corner.x + 2, corner.y + 2}, {cell_width - 4, cell_height - 4},
               row->time ? shade(share) : "#f3e3e0", row->best ? "#e69f00" : "none");
    canvas.text(
        {corner.x + cell_width / 2, corner.y + cell_height / 2 + 4},
        row->time ? fmt::format("{:.4g}", std::round(speed.of(*row))) : name_of(row->status),
        {"middle", 13, share > 0.55 ? "white" : "#222", row->best});
  }
  const double bottom = first_y + static_cast<double>(down.size()) * cell_height;
  canvas.text({cells_left, bottom + 20}, "Darker is faster. Outlined: the best, and its ties.",
              {"start", 11, "#666"});
  return bottom + 34;
}

}  // namespace cudakit::plot
