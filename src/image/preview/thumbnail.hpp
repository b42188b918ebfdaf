#pragma once

#include <cstddef>

#include "image/pixels.hpp"

namespace cudakit::sheet {

/// 8-bit RGB that fits a sheet of `pairs` pairs. Takes 1 to 4 channels of any depth and size.
/// Transparency shows over a soft chequerboard.
Pixels thumbnail_of(const Pixels& image, std::size_t pairs);

}  // namespace cudakit::sheet
