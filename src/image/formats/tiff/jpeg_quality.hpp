#pragma once

#include "image/formats/tiff/page.hpp"

namespace cudakit::tiff {

/// libtiff cannot be given tables, only a quality. This one's are the nearest to the page's.
int estimate_jpeg_quality(const Page& page);

}  // namespace cudakit::tiff
