#include "image/pixels/choosing/metering.hpp"

#include <cmath>

#include "pixel/copies.hpp"

namespace cudakit {
namespace {

/// Of a backdrop's 8-bit values, since it is seldom lit evenly.
constexpr double most_spread = 20;

/// Summed over the cells of one part of the miniature.
struct Roughness {
  unsigned cells = 0;
  unsigned in_channels = 0;
  unsigned between_channels = 0;
};

/// A cell's four pixels, as (a - b - c + d): that is 0 on any even slope, and on a level edge.
template <class Image>
void add_cell(const Image& miniature, unsigned white, std::size_t x, std::size_t y,
              Roughness& part) {
  std::array<int, 3> twist{};
  for (unsigned corner = 0; corner < 4; ++corner) {
    if (miniature.is_hidden(x + corner % 2, y + corner / 2)) return;
    const std::array<unsigned, 3> colour = miniature.colour(x + corner % 2, y + corner / 2);
    // Clipping hides noise.
    if (std::max({colour[0], colour[1], colour[2]}) == white) return;
    for (unsigned c = 0; c < 3; ++c)
      twist[c] += (corner % 3 == 0 ? 1 : -1) * static_cast<int>(colour[c]);
  }
  ++part.cells;
  for (unsigned c = 0; c < 3; ++c) {
    part.in_channels += static_cast<unsigned>(std::abs(twist[c]));
    part.between_channels += static_cast<unsigned>(std::abs(twist[c] - twist[(c + 1) % 3]));
  }
}

/// Marks the cells that can be reached from those of the border that have about that brightness. A
/// cell leads on only if it and its eight neighbours differ by less than an `edge`, since a soft
/// edge is spread over several.
Grid<char> flood_from_border(const Grid<double>& cells, double brightness, double edge) {
  using Place = std::pair<std::size_t, std::size_t>;
  Grid<char> is_reached{cells.width, cells.height};
  std::vector<Place> waiting;
  const auto reach = [&](Place place) {
    if (std::exchange(is_reached.at(place.first, place.second), 1) == 0) waiting.push_back(place);
  };
  for (std::size_t y = 0; y < cells.height; ++y) {
    for (std::size_t x = 0; x < cells.width; ++x) {
      const bool is_on_border = std::min({x, y, cells.width - 1 - x, cells.height - 1 - y}) == 0;
      if (is_on_border && std::abs(cells.at(x, y) - brightness) <= most_spread) reach({x, y});
    }
  }
  while (!waiting.empty()) {
    const auto [x, y] = waiting.back();
    waiting.pop_back();
    std::array<Place, 9> around;
    std::array<double, 9> values{};
    for (std::size_t k = 0; k < around.size(); ++k) {
      around[k] = {std::clamp<std::size_t>(x + k % 3, 1, cells.width) - 1,
                   std::clamp<std::size_t>(y + k / 3, 1, cells.height) - 1};
      values[k] = cells.at(around[k].first, around[k].second);
    }
    if (std::ranges::max(values) - std::ranges::min(values) < edge)
      std::ranges::for_each(around, reach);
  }
  return is_reached;
}

}  // namespace

std::optional<Backdrop> find_backdrop(const Pixels& miniature) {
  constexpr double plain_share = 0.75;  // A product, or its shadow, may reach the border.
  constexpr double least_brightness = 40;
  const auto [width, height, channels] = miniature.shape;
  const std::size_t border = divide_up(std::min(width, height), 25);
  std::vector<std::array<unsigned, 3>> colours;
  double all = 0;
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x) {
      if (std::min({x, y, width - 1 - x, height - 1 - y}) >= border) continue;
      ++all;
      if (!miniature.is_hidden(x, y)) colours.push_back(miniature.colour(x, y));
    }
  }
  if (static_cast<double>(colours.size()) <= (1 - plain_share) * all) return Backdrop{true};

  Backdrop backdrop;
  std::vector<unsigned> samples(colours.size());
  for (unsigned c = 0; c < 3; ++c) {
    std::ranges::transform(colours, samples.begin(), [&](const auto& colour) { return colour[c]; });
    backdrop.colour[c] = percentile_of(samples, 0.5);
  }
  const double step = miniature.max_sample() / 255.0;
  backdrop.brightness = std::min(luma_of(backdrop.colour) / step, 255.0);
  const auto plain = std::ranges::count_if(colours, [&](const std::array<unsigned, 3>& colour) {
    return std::ranges::equal(colour, backdrop.colour, [&](double a, double b) {
      return std::abs(a - b) <= most_spread * step;
    });
  });
  if (static_cast<double>(plain) < plain_share * all || backdrop.brightness < least_brightness)
    return std::nullopt;
  return backdrop;
}

// A backdrop may be brighter in its middle too, but it gets there gradually. So it is all that can
// be reached from the border without crossing an edge.
Histogram count_pale_product(const Pixels& miniature, const Backdrop& backdrop) {
  constexpr double faintest_edge = 8;
  Grid<double> cells{miniature.shape.width / 2, miniature.shape.height / 2};
  const double scale = 255.0 / 4 / miniature.max_sample();
  for (std::size_t y = 0; y < miniature.shape.height; ++y) {
    for (std::size_t x = 0; x < miniature.shape.width; ++x)
      cells.at(x / 2, y / 2) += scale * luma_of(miniature.colour(x, y));
  }
  const Grid<char> is_backdrop = flood_from_border(cells, backdrop.brightness, faintest_edge);
  Histogram pale(miniature.depth, 3);
  for (std::size_t y = 0; y < miniature.shape.height; ++y) {
    for (std::size_t x = 0; x < miniature.shape.width; ++x) {
      const bool counts = is_backdrop.at(x / 2, y / 2) == 0 && !miniature.is_hidden(x, y) &&
                          cells.at(x / 2, y / 2) > backdrop.brightness + faintest_edge;
      for (unsigned c = 0; c < 3; ++c)
        ++pale.counts()[c * pale.levels() + (counts ? miniature.colour(x, y)[c] : 0)];
    }
  }
  return pale;
}

// Texture is rough too, but only in places, so the noise is the roughness of the image's smoother
// parts. Texture is also much the same in all three channels, and noise is not.
double measure_noise(const Pixels& miniature) {
  constexpr std::size_t part_side = 16;
  constexpr unsigned least_cells = 24;
  constexpr double smoother_share = 0.12;
  // For normal noise: from the mean size of the twists at that percentile, to its deviation.
  constexpr double to_deviation = 1.375 / 2;
  constexpr double least_seen = 2;
  const auto [width, height, channels] = miniature.shape;
  Grid<Roughness> parts{divide_up(width, part_side), divide_up(height, part_side)};
  miniature.with_colours([&](const auto& colours) {
    for (std::size_t y = 0; y < miniature.shape.height; y += 2) {
      for (std::size_t x = 0; x < miniature.shape.width; x += 2)
        add_cell(colours, miniature.max_sample(), x, y, parts.at(x / part_side, y / part_side));
    }
  });
  std::erase_if(parts.cells, [](const Roughness& part) { return part.cells < least_cells; });
  if (parts.cells.empty()) return 0;
  const auto deviation = [&](unsigned Roughness::* sum) {
    std::vector<double> means;
    means.reserve(parts.cells.size());
    for (const Roughness& part : parts.cells) means.push_back(part.*sum / (3.0 * part.cells));
    return percentile_of(means, smoother_share) * to_deviation * 255 / miniature.max_sample();
  };
  double noise = deviation(&Roughness::in_channels);
  if (channels >= 3) {
    const double in_colour = deviation(&Roughness::between_channels) / std::sqrt(2.0);
    // With no colour at all, the image is a grey one.
    if (in_colour > 0) noise = std::min(noise, 1.2 * std::sqrt(noise * in_colour));
  }
  return noise < least_seen ? 0 : std::round(16 * noise) / 16;
}

void pool_miniature(Pixels& pooled, Pixels next, unsigned count) {
  if (count == 1) {
    pooled = std::move(next);
    return;
  }
  if (next.shape != pooled.shape || next.depth != pooled.depth) return;
  const std::size_t cell_bytes = 2 * next.pixel_bytes();
  for (unsigned y = 0; y < next.shape.height; ++y) {
    for (unsigned cell = 0; cell < next.shape.width / 2; ++cell) {
      if (pixel::Miniature::scatter(count << 16 ^ y / 2 << 8 ^ cell) % count == 0)
        std::copy_n(next.row(y) + cell * cell_bytes, cell_bytes, pooled.row(y) + cell * cell_bytes);
    }
  }
}

}  // namespace cudakit
