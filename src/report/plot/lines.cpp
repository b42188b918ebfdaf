#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/plot/panels.hpp"
#include "sweep/rows.hpp"

namespace cudakit::plot {
namespace {

/// Okabe and Ito's palette, which colour-blind readers can tell apart.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                             "#e69f00", "#56b4e9", "#000000"};
constexpr double left = 64;
constexpr double right = Canvas::width - 24;
constexpr double height = 280;

/// 1, 2 or 5 times a power of ten.
double round_step(double at_least) {
  const double power = std::pow(10, std::floor(std::log10(at_least)));
  for (const double step : {power, 2 * power, 5 * power}) {
    if (step >= at_least) return step;
  }
  return 10 * power;
}

std::string short_size(const sweep::Size& size) {
  const double power = std::log10(static_cast<double>(size.n));
  return size.width == 0 && size.n >= 1000 && power == std::round(power)
             ? fmt::format("1e{}", power)
             : sweep::format_size(size);
}

class Chart {
 public:
  Chart(Canvas& canvas, double top, const std::vector<Series>& lines, bool by_size,
        const Speed& speed)
      : canvas_(canvas), bottom_(top + 24 + height), by_size_(by_size), speed_(speed) {
    double highest = speed.peak.value_or(1);
    for (const Series& series : lines) {
      for (const sweep::Row* row : series.rows) {
        highest = std::max(highest, speed.of(*row));
        ticks_[place_of(*row)] =
            by_size ? short_size(row->size) : std::to_string(row->block_threads());
      }
    }
    step_ = round_step(highest / 6);
    ceiling_ = 1.06 * highest;
  }

  void draw_axes() const {
    canvas_.text({left, bottom_ - height - 8}, speed_.unit());
    for (int k = 0; k * step_ <= ceiling_; ++k) {
      canvas_.line({{left, y_of(k * step_)}, {right, y_of(k * step_)}},
                   k == 0 ? "#333" : "#e4e4e4");
      canvas_.text({left - 8, y_of(k * step_) + 4}, fmt::format("{:g}", k * step_), {"end"});
    }
    double taken = -HUGE_VAL;
    for (const auto& [place, label] : ticks_) {
      const double half = 4 * static_cast<double>(label.size());
      canvas_.line({{x_of(place), bottom_}, {x_of(place), bottom_ + 4}}, "#333");
      if (x_of(place) - half < taken) continue;
      canvas_.text({x_of(place), bottom_ + 18}, label, {"middle"});
      taken = x_of(place) + half;
    }
    canvas_.text({(left + right) / 2, bottom_ + 38},
                 by_size_ ? "problem size" : "threads per block", {"middle"});
    if (!speed_.peak) return;
    canvas_.line({{left, y_of(*speed_.peak)}, {right, y_of(*speed_.peak)}}, "#777", 1.5, true);
    canvas_.text({right, bottom_ - height - 8},
                 fmt::format("dashed: the memory's peak, {:.0f} GB/s", *speed_.peak),
                 {"end", 12, "#666"});
  }

  void draw(Series series, const char* colour, bool dashed) const {
    std::ranges::sort(series.rows, {}, [&](const sweep::Row* row) { return place_of(*row); });
    const auto point_of = [&](const sweep::Row& row) {
      return Point{x_of(place_of(row)), y_of(speed_.of(row))};
    };
    std::vector<Point> points;
    for (const sweep::Row* row : series.rows) {
      if (row->time) points.push_back(point_of(*row));
    }
    canvas_.line(points, colour, 2, dashed);
    for (const sweep::Row* row : series.rows) {
      if (row->time) {
        canvas_.dot(point_of(*row), row->best ? 4.5 : 3, row->best ? colour : "white", colour);
      } else {
        canvas_.text({point_of(*row).x, bottom_ - 4}, "×", {"middle", 16, colour});
      }
    }
  }

  [[nodiscard]] double bottom() const { return bottom_; }

 private:
  [[nodiscard]] double place_of(const sweep::Row& row) const {
    return std::log2(static_cast<double>(by_size_ ? row.size.n : row.block_threads()));
  }

  [[nodiscard]] double x_of(double place) const {
    const double span = ticks_.rbegin()->first - ticks_.begin()->first;
    return std::lerp(left + 30, right - 30,
                     span > 0 ? (place - ticks_.begin()->first) / span : 0.5);
  }

  [[nodiscard]] double y_of(double value) const { return bottom_ - height * value / ceiling_; }

  Canvas& canvas_;
  double bottom_;
  bool by_size_;
  const Speed& speed_;
  std::map<double, std::string> ticks_;
  double step_ = 1;
  double ceiling_ = 1;
};

}  // namespace

double draw_lines(Canvas& canvas, double top, const std::vector<Series>& lines, bool by_size,
                  const Speed& speed) {
  const Chart chart(canvas, top, lines, by_size, speed);
  chart.draw_axes();
  Point key{left, chart.bottom() + 62};
  bool any_rejected = false;
  for (std::size_t k = 0; k < lines.size(); ++k) {
    const char* colour = colours[k % colours.size()];
    const bool dashed = k / colours.size() % 2 == 1;
    chart.draw(lines[k], colour, dashed);
    any_rejected = any_rejected || std::ranges::any_of(lines[k].rows, [](const sweep::Row* row) {
                     return !row->time;
                   });
    const double width = 48 + 7 * static_cast<double>(lines[k].name.size());
    if (key.x > left && key.x + width > right) key = {left, key.y + 18};
    canvas.line({{key.x, key.y - 4}, {key.x + 20, key.y - 4}}, colour, 3, dashed);
    canvas.text({key.x + 26, key.y}, lines[k].name);
    key.x += width;
  }
  canvas.text({left, key.y + 20},
              fmt::format("Filled: the best, and its ties.{}",
                          any_rejected ? " Crosses: invalid or wrong." : ""),
              {"start", 11, "#666"});
  return key.y + 34;
}

}  // namespace cudakit::plot
