// One frame's way through the CPU's codec, in each direction.
#pragma once

#include "image/job.hpp"
#include "image/png/document.hpp"

namespace cudakit::png {

Pixels decode_frame(const Frame& frame);
Rope encode_frame(Pixels pixels, const Layout& layout, const ImageJob& job);

}  // namespace cudakit::png
