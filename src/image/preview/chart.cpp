#include "image/preview/chart.hpp"

#include <fmt/format.h>

#include <cmath>

#include "image/preview/font.hpp"

namespace cudakit::sheet {
namespace {

struct Series {
  std::string_view name;
  double FramePoint::* value;
  Colour colour;
  double thickness;
};

constexpr std::array<Series, 2> both_series{
    {{"Before", &FramePoint::before, {0xa8, 0xac, 0xb4}, 1.6},
     {"After", &FramePoint::after, {0x1f, 0x6f, 0xe0}, 2.8}}};
constexpr Colour grid_colour{0xe6, 0xe7, 0xea};

/// 1, 2 or 5 times a power of ten, so that the range has at most `most` of them.
double tick_step(double range, int most) {
  for (double power = 1;; power *= 10) {
    for (const double step : {power, 2 * power, 5 * power}) {
      if (range / step <= most) return step;
    }
  }
}

struct Point {
  double x;
  double y;
};

/// Segments that overlap would darken each other's edges, so each pixel keeps its greatest cover.
void draw_line(Canvas& canvas, Box box, const std::vector<Point>& points, const Series& series) {
  std::vector<float> cover(static_cast<std::size_t>(box.width) * box.height);
  const double reach = series.thickness / 2 + 0.5;
  const auto within = [&](double a, double b, int size) {
    return std::pair(std::max(static_cast<int>(std::min(a, b) - reach), 0),
                     std::min(static_cast<int>(std::max(a, b) + reach) + 1, size));
  };
  for (std::size_t k = 1; k < points.size(); ++k) {
    const Point from = points[k - 1];
    const Point along{points[k].x - from.x, points[k].y - from.y};
    const auto [left, right] = within(from.x, points[k].x, box.width);
    const auto [top, bottom] = within(from.y, points[k].y, box.height);
    for (int y = top; y < bottom; ++y) {
      for (int x = left; x < right; ++x) {
        const Point to{x - from.x, y - from.y};
        const double share = std::clamp(
            (to.x * along.x + to.y * along.y) / (along.x * along.x + along.y * along.y), 0.0, 1.0);
        float& own = cover[static_cast<std::size_t>(y) * box.width + x];
        own = std::max(own, static_cast<float>(reach - std::hypot(to.x - share * along.x,
                                                                  to.y - share * along.y)));
      }
    }
  }
  canvas.paint(box, series.colour,
               [&](int x, int y) { return cover[static_cast<std::size_t>(y) * box.width + x]; });
}

}  // namespace

void draw_chart(Canvas& canvas, Box box, std::span<const FramePoint> film, const Font& label,
                int em) {
  const Box plot{box.left + 5 * em / 2, box.top + 2 * em, box.width - 7 * em / 2,
                 box.height - 7 * em / 2};
  double least = 255;
  double most = 0;
  for (const FramePoint& point : film) {
    least = std::min({least, point.before, point.after});
    most = std::max({most, point.before, point.after});
  }
  const double step = tick_step(most - least, 5);
  const auto lowest_tick = static_cast<int>(std::floor(least / step));
  const int ticks = std::max(static_cast<int>(std::ceil(most / step)) - lowest_tick, 1);
  const auto frames = static_cast<double>(film.size());
  const auto x_of = [&](double frame) { return (frame - 1) / (frames - 1) * plot.width; };
  const auto y_of = [&](double brightness) {
    return (1 - (brightness / step - lowest_tick) / ticks) * plot.height;
  };

  for (int tick = lowest_tick; tick <= lowest_tick + ticks; ++tick) {
    const int y = plot.top + static_cast<int>(std::lround(y_of(tick * step)));
    const std::string text = fmt::format("{:.0f}", tick * step);
    canvas.fill({plot.left, y, plot.width, 1}, grid_colour);
    label.write(canvas, text, plot.left - em / 2 - label.width_of(text), y + em / 3, box.width);
  }
  const auto frame_step = static_cast<std::size_t>(tick_step(frames, 12));
  for (std::size_t frame = 1; frame <= film.size(); frame = (frame / frame_step + 1) * frame_step) {
    const std::string text = frame == 1 ? "Frame 1" : std::to_string(frame);
    const int x = plot.left + static_cast<int>(x_of(static_cast<double>(frame)));
    label.write(canvas, text, x - label.width_of(text) / 2, box.bottom(), box.width);
  }

  label.write(canvas, "Brightness", box.left, box.top + 3 * em / 4, box.width);
  int key = plot.right() - 11 * em;
  for (const Series& series : both_series) {
    std::vector<Point> points;
    for (const FramePoint& point : film)
      points.push_back(
          {em + x_of(static_cast<double>(points.size() + 1)), em + y_of(point.*series.value)});
    draw_line(canvas, plot.grown(em), points, series);
    canvas.fill({key, box.top + em / 3, 3 * em / 2, 3}, series.colour);
    label.write(canvas, series.name, key + 2 * em, box.top + 3 * em / 4, box.width);
    key += 6 * em;
  }
}

}  // namespace cudakit::sheet
