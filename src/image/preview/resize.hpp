#pragma once

#include "image/preview/canvas.hpp"

namespace cudakit::sheet {

/// The largest size of that shape that fits in `room`, but at least a pixel each way.
Size fitted(Size shape, Size room);

/// 8-bit RGB of any image. Transparency shows over a chequerboard.
Pixels resized(const Pixels& image, Size size);

/// 8-bit RGB that fits a sheet of `pairs` pairs.
Pixels thumbnail_of(const Pixels& image, std::size_t pairs);

}  // namespace cudakit::sheet
