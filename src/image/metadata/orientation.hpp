// EXIF's orientation: how the stored pixels must be turned or mirrored to be seen upright.
#pragma once

#include <string>

#include "image/pixels/pixels.hpp"

namespace cudakit {

constexpr unsigned upright = 1;

/// From 1 to 8; `upright` if the data gives none.
unsigned orientation_in(Bytes exif);

constexpr bool swaps_sides(unsigned orientation) {
  return orientation >= 5;
}

// Which corner of the stored pixels is the first when they are upright.
constexpr bool starts_at_right(unsigned orientation) {
  return orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
}
constexpr bool starts_at_bottom(unsigned orientation) {
  return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
}

/// For pixels that have been turned already.
void mark_upright(std::string& exif);
/// For a thumbnail that has not been turned with them.
void unlink_thumbnail(std::string& exif);

Pixels turned_upright(const Pixels& stored, unsigned orientation);

}  // namespace cudakit
