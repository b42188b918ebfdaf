// From one format to another, or through stb_image: keeping what can be kept, and naming the rest.
#pragma once

#include "image/format.hpp"

namespace cudakit {

Rope convert(const ImageFile& file, const ImageFormat& target, const ImageJob& job);

}  // namespace cudakit
