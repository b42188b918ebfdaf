#pragma once

#include "image/preview/canvas.hpp"

namespace cudakit::sheet {

/// The largest size of that shape that fits in `room`, but at least a pixel each way.
Size fitted(Size shape, Size room);

/// The image, or a quick copy of it that is still as large as it can be on a sheet of `pairs`
/// pairs.
Pixels reduced(Pixels image, std::size_t pairs);

Pixels resized(const Pixels& image, Size size);

/// 8-bit RGB of any image. Transparency shows over a chequerboard.
Pixels as_rgb(Pixels image);

}  // namespace cudakit::sheet
