#include "report/plot/distribution_svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text/text.hpp"
#include "report/plot/canvas.hpp"
#include "report/statistics_text.hpp"

namespace cudakit::plot {
namespace {

constexpr double bars_left = 70;
constexpr double bars_right = Canvas::width - 40;
constexpr double panel_height = 300;
constexpr double bars_height = 180;
constexpr const char* bar_colour = "#4878b0";
constexpr const char* quantile_colour = "#c0392b";

/// About five round numbers from `lowest` to `highest`.
std::vector<double> ticks_between(double lowest, double highest) {
  const double rough = highest / 5 - lowest / 5;
  const double unit = std::pow(10, std::floor(std::log10(rough)));
  const double step = unit * (rough > 5 * unit ? 10 : (rough > 2 * unit ? 5 : 2));
  std::vector<double> ticks;
  for (int k = 0; k < 8 && step > 0; ++k) {
    const double tick = (std::ceil(lowest / step) + k) * step;
    if (tick <= highest && (ticks.empty() || tick > ticks.back())) ticks.push_back(tick + 0.0);
  }
  return ticks.empty() ? std::vector{lowest} : ticks;
}

std::string title_of(const VectorResult& result) {
  const std::string input = result.inputs.empty() ? "generated input" : result.inputs[0];
  return result.name.empty() ? input : fmt::format("{} in {}", result.name, input);
}

class Panel {
 public:
  Panel(Canvas& canvas, const Distribution& bins, double top)
      : canvas_(canvas), bins_(bins), top_(top) {}

  void draw(const VectorResult& result) const {
    const std::uint64_t count = std::reduce(bins_.counts.begin(), bins_.counts.end());
    canvas_.text({bars_left, top_ + 24}, title_of(result), {.size = 14, .bold = true});
    canvas_.text({(bars_left + bars_right) / 2, bottom() + 36}, counted(count, "finite value"),
                 {"middle"});
    if (count == 0) return;
    draw_bars();
    for (const double tick : ticks_between(bins_.lowest, bins_.highest)) {
      canvas_.line({{x_of(tick), bottom()}, {x_of(tick), bottom() + 4}}, "#333");
      canvas_.text({x_of(tick), bottom() + 17}, fmt::format("{:.12g}", tick), {"middle"});
    }
    if (!result.reduced_shape) draw_quantiles(result.values);
  }

 private:
  [[nodiscard]] double bottom() const { return top_ + 70 + bars_height; }

  [[nodiscard]] double x_of(double value) const {
    const double half_span = bins_.highest / 2 - bins_.lowest / 2;
    return bars_left + (bars_right - bars_left) *
                           (half_span > 0 ? (value / 2 - bins_.lowest / 2) / half_span : 0.5);
  }

  void draw_bars() const {
    const auto tallest = static_cast<double>(std::ranges::max(bins_.counts));
    for (const double tick : ticks_between(0, tallest)) {
      if (tick != std::floor(tick)) continue;
      const double y = bottom() - bars_height * tick / tallest;
      canvas_.line({{bars_left, y}, {bars_right, y}}, tick == 0 ? "#333" : "#ddd");
      canvas_.text({bars_left - 6, y + 4}, fmt::format("{:g}", tick), {"end"});
    }
    const double width = (bars_right - bars_left) / static_cast<double>(bins_.counts.size());
    for (std::size_t k = 0; k < bins_.counts.size(); ++k) {
      if (bins_.counts[k] == 0) continue;
      // One outlier among millions must still show.
      const double height =
          std::max(bars_height * static_cast<double>(bins_.counts[k]) / tallest, 1.5);
      canvas_.box({bars_left + width * static_cast<double>(k), bottom() - height}, {width, height},
                  bar_colour, "none");
    }
  }

  /// Their labels take turns on three rows, since quantiles often lie close together.
  void draw_quantiles(const std::vector<Value>& values) const {
    int row = 0;
    for (const Value& value : values) {
      if ((value.name != "median" && !value.name.starts_with('p')) || !std::isfinite(value.number))
        continue;
      const double x = x_of(value.number);
      const double y = top_ + 40 + 12 * (row++ % 3);
      const bool is_at_the_right = x > bars_right - 90;
      canvas_.line({{x, y - 9}, {x, bottom()}}, quantile_colour, 1, true);
      canvas_.text({is_at_the_right ? x - 4 : x + 4, y},
                   fmt::format("{} {:.6g}", value.name, value.number),
                   {is_at_the_right ? "end" : "start", 11, quantile_colour});
    }
  }

  Canvas& canvas_;
  const Distribution& bins_;
  double top_;
};

}  // namespace

std::string distribution_svg(const Report& report) {
  const std::span results = results_in(report);
  Canvas canvas;
  double top = 0;
  for (const VectorResult& result : results.first(std::min(results.size(), most_distributions))) {
    if (!result.distribution) continue;
    Panel(canvas, *result.distribution, top).draw(result);
    top += panel_height;
  }
  return canvas.finish(results.size() == 1 ? title_of(results[0]) : "Histograms", top);
}

}  // namespace cudakit::plot
