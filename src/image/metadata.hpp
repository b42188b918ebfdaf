#pragma once

#include <string>
#include <vector>

namespace cudakit {

/// What a file holds besides its pixels.
struct Metadata {
  std::string exif{};  ///< From its TIFF header on.
  std::string icc_profile{};
  std::vector<std::string> others{};  ///< The names of what no conversion carries over.
  /// What says that the samples are not on sRGB's curve, as a clause; empty if nothing does.
  std::string other_curve{};
};

}  // namespace cudakit
