#pragma once

#include "base/buffer.hpp"

namespace cudakit::webp {

/// The quality, from 1 to 100, at which libwebp quantises about as this VP8 frame is quantised.
int estimate_quality(Bytes frame);

}  // namespace cudakit::webp
