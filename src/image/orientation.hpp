// EXIF's orientation: how the stored pixels must be turned or mirrored to be seen upright.
#pragma once

#include "image/pixels.hpp"

namespace cudakit {

constexpr unsigned upright = 1;

/// From 1 to 8; `upright` if the data gives none.
unsigned orientation_in(Bytes exif);

Pixels turned_upright(const Pixels& stored, unsigned orientation);

}  // namespace cudakit
