#pragma once

#include <string>
#include <string_view>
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

/// JPEG puts a name before EXIF's TIFF header, and writers of other formats often copy it.
inline std::string_view without_exif_name(std::string_view block) {
  constexpr std::string_view name("Exif\0\0", 6);
  return block.substr(block.starts_with(name) ? name.size() : 0);
}

}  // namespace cudakit
