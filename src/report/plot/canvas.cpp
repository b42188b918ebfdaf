#include "report/plot/canvas.hpp"

#include <fmt/format.h>

#include "base/text/text.hpp"

namespace cudakit::plot {
namespace {

std::string escaped(std::string_view text) {
  std::string xml;
  for (const char character : printable(text)) {
    xml += std::string_view("<>&\"'").find(character) == std::string_view::npos
               ? std::string(1, character)
               : fmt::format("&#{};", int{character});
  }
  // The two characters that are UTF-8 but not XML.
  for (const char* barred : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (std::size_t at = 0; (at = xml.find(barred, at)) != std::string::npos;)
      xml.replace(at, 3, "?");
  }
  return xml;
}

}  // namespace

void Canvas::text(Point at, std::string_view words, Font font) {
  shapes_ +=
      fmt::format(
          R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" font-size="{}" fill="{}"{}>{}</text>)",
          at.x, at.y, font.anchor, font.size, font.colour,
          font.bold ? R"( font-weight="bold")" : "", escaped(words)) +
      "\n";
}

void Canvas::line(const std::vector<Point>& points, std::string_view colour, double thickness,
                  bool dashed) {
  std::string list;
  for (const Point point : points) list += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  shapes_ += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{}"{}/>)",
                         list, colour, thickness, dashed ? R"( stroke-dasharray="6 4")" : "") +
             "\n";
}

void Canvas::dot(Point at, double radius, std::string_view fill, std::string_view outline) {
  shapes_ +=
      fmt::format(
          R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}" stroke="{}" stroke-width="1.5"/>)",
          at.x, at.y, radius, fill, outline) +
      "\n";
}

void Canvas::box(Point corner, Point size, std::string_view fill, std::string_view outline) {
  shapes_ +=
      fmt::format(
          R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" stroke="{}" stroke-width="2"/>)",
          corner.x, corner.y, size.x, size.y, fill, outline) +
      "\n";
}

std::string Canvas::finish(std::string_view title, double height) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1:.0f}" viewBox="0 0 {0} {1:.0f}" font-family="sans-serif">
<title>{2}</title>
<rect width="100%" height="100%" fill="white"/>
{3}</svg>
)",
      width, height, escaped(title), shapes_);
}

}  // namespace cudakit::plot
