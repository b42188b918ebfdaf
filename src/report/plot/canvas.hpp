// The few SVG shapes that the plots need. Any text may be given: it is escaped.
#pragma once

#include <string>
#include <vector>

namespace cudakit::plot {

struct Point {
  double x;
  double y;
};

struct Font {
  const char* anchor = "start";
  int size = 12;
  const char* colour = "#333";
  bool bold = false;
};

class Canvas {
 public:
  static constexpr double width = 760;

  void text(Point at, std::string_view words, Font font = {});
  void line(const std::vector<Point>& points, std::string_view colour, double thickness = 1,
            bool dashed = false);
  void dot(Point at, double radius, std::string_view fill, std::string_view outline);
  void box(Point corner, Point size, std::string_view fill, std::string_view outline);

  /// The whole document, on white, with nothing to fetch.
  [[nodiscard]] std::string finish(std::string_view title, double height) const;

 private:
  std::string shapes_;
};

}  // namespace cudakit::plot
