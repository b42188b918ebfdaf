// A sheet of images before and after their adjustment.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "image/preview/chart.hpp"

namespace cudakit::sheet {

/// What is shown under a picture.
struct Readout {
  /// Of red, green and blue (all alike for grey) at each level. Each sums to 1 or 0.
  std::array<std::array<double, 256>, 3> shares{};
  double brightness = 0;  ///< 0 to 255.
};

struct Pair {
  std::string name;        ///< Any bytes, of any length.
  std::string adjustment;  ///< Such as "exposure +0.75, lift +0.13".
  Pixels picture;          ///< Of any size, depth and channels.
  /// Makes the second picture from the first, once that has its size on the sheet.
  std::function<void(Pixels&)> brighten;
  Readout before{};
  Readout after{};
};

constexpr std::size_t most_pairs = 12;

/// 8-bit RGB, of 1 to `most_pairs` pairs. An empty title or subtitle takes no room. A film of
/// several frames gets a chart above them.
Pixels draw_sheet(std::string_view title, std::string_view subtitle, std::span<const Pair> pairs,
                  std::span<const FramePoint> film = {});

}  // namespace cudakit::sheet
