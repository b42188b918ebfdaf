// Between pixels and PNG's unfiltered rows: bit packing, byte order and interlacing.
#pragma once

#include "image/formats/png/layout.hpp"
#include "image/pixels/pixels.hpp"

namespace cudakit::png {

Pixels unpack(Buffer packed, const Layout& layout);
Buffer pack(Pixels pixels, const Layout& layout);

}  // namespace cudakit::png
