#include "image/preview/layout.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cudakit::sheet {
namespace {

constexpr int frame_gap = 10;
/// Any narrower, and the words and histograms would not fit.
constexpr int narrowest_pair = 350;

struct Format {
  int width;
  int ideal_height;
  int greatest_height;
};

Format format_for(std::size_t pairs) {
  if (pairs == 1) return {1600, 520, 800};
  if (pairs <= 3) return {1600, 480, 760};
  if (pairs <= 8) return {2000, 320, 660};
  return {2400, 250, 600};
}

double aspect_of(Size shape) {
  return 1.0 * shape.width / shape.height;
}

/// A panorama's after goes under its before.
bool is_stacked(Size shape) {
  return aspect_of(shape) > 2.5;
}

/// Of both pictures together. Extreme shapes get a frame that they do not fill.
double pair_aspect(Size shape) {
  const double aspect = aspect_of(shape);
  return is_stacked(shape) ? std::min(aspect / 2, 4.0) : 2 * std::max(aspect, 0.5);
}

double pair_width(Size shape, double height) {
  return is_stacked(shape) ? pair_aspect(shape) * (height - frame_gap)
                           : pair_aspect(shape) * height + frame_gap;
}

int spacing_of(std::size_t cards) {
  return static_cast<int>(cards) * (2 * card_padding + card_gap) - card_gap;
}

/// The height at which these pairs fill a row.
double filling_height(std::span<const Size> shapes, const Format& format) {
  double room = format.width - spacing_of(shapes.size());
  double aspects = 0;
  for (const Size shape : shapes) {
    room -= pair_width(shape, 0);
    aspects += pair_aspect(shape);
  }
  return room / aspects;
}

double awkwardness(std::span<const Size> shapes, const Format& format) {
  constexpr double last_resort = 100;
  const double height = filling_height(shapes, format);
  const auto cramped = [&](Size shape) { return pair_width(shape, height) < narrowest_pair; };
  if (std::ranges::any_of(shapes, cramped)) return std::numeric_limits<double>::infinity();
  return std::pow(std::log(height / format.ideal_height), 2) +
         (height > format.greatest_height ? last_resort : 0);
}

Frames frames_in(Size room, Size shape) {
  if (is_stacked(shape)) {
    const int height = (room.height - frame_gap) / 2;
    return {{0, 0, room.width, height}, {0, room.height - height, room.width, height}};
  }
  const int width = (room.width - frame_gap) / 2;
  return {{0, 0, width, room.height}, {room.width - width, 0, width, room.height}};
}

/// A row that would be too high is narrower if it is `alone`, and otherwise has roomy frames.
Row row_of(std::span<const Size> shapes, const Format& format, bool alone) {
  const double filling = filling_height(shapes, format);
  const double height = std::min<double>(filling, format.greatest_height);
  const auto whole = [](double length) { return static_cast<int>(std::lround(length)); };
  Row row;
  // Rounding the edges and not the widths makes every row end at the same place.
  double edge = 0;
  for (const Size shape : shapes) {
    const int left = whole(edge);
    edge += pair_width(shape, alone ? height : filling);
    row.push_back(frames_in({whole(edge) - left, whole(height)}, shape));
  }
  return row;
}

}  // namespace

std::vector<Row> rows_for(std::span<const Size> shapes) {
  const Format format = format_for(shapes.size());
  // For the pairs from each one on: the least awkward rows, and how many go in the first of them.
  std::vector<double> least(shapes.size() + 1, 0);
  std::vector<std::size_t> counts(shapes.size(), 1);
  for (std::size_t first = shapes.size(); first-- > 0;) {
    least[first] = std::numeric_limits<double>::infinity();
    for (std::size_t count = 1; first + count <= shapes.size(); ++count) {
      const double total = awkwardness(shapes.subspan(first, count), format) + least[first + count];
      // Of equals, the one with the larger pictures on top.
      if (total < least[first] - 1e-3) {
        least[first] = total;
        counts[first] = count;
      }
    }
  }
  std::vector<Row> rows;
  for (std::size_t first = 0; first < shapes.size(); first += counts[first]) {
    rows.push_back(
        row_of(shapes.subspan(first, counts[first]), format, counts[first] == shapes.size()));
  }
  return rows;
}

Size largest_frame(Size shape, std::size_t pairs) {
  const Box alone = row_of({&shape, 1}, format_for(pairs), true).front().before;
  return {alone.width, alone.height};
}

}  // namespace cudakit::sheet
