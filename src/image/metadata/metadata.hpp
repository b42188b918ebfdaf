#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "image/metadata/colour_space.hpp"

namespace cudakit {

/// In pixels an inch.
struct Resolution {
  static constexpr double metres_per_inch = 0.0254;

  double x = 0;
  double y = 0;

  /// A whole number an inch was rounded to one a metre, and comes back. Nothing for a zero.
  static std::optional<Resolution> per_metre(double x, double y) {
    const auto per_inch = [](double value) {
      const double whole = std::round(value * metres_per_inch);
      return std::abs(whole / metres_per_inch - value) < 1 ? whole : value * metres_per_inch;
    };
    if (x <= 1 || y <= 1) return std::nullopt;
    return Resolution{per_inch(x), per_inch(y)};
  }
};

/// What a file holds besides its pixels.
struct Metadata {
  std::string exif{};  ///< From its TIFF header on.
  std::string icc_profile{};
  std::vector<std::string> others{};  ///< The names of what no conversion carries over.
  /// Where codes or a gamma say what the samples mean, and no profile overrules them.
  std::optional<ColourSpace> colour_space{};
  std::optional<Resolution> resolution{};  ///< Where the format has its own place for it.
};

/// JPEG puts a name before EXIF's TIFF header, and writers of other formats often copy it.
inline std::string_view without_exif_name(std::string_view block) {
  constexpr std::string_view name("Exif\0\0", 6);
  return block.substr(block.starts_with(name) ? name.size() : 0);
}

}  // namespace cudakit
