// From one format to another, or through stb_image: keeping what can be kept, and naming the rest.
#pragma once

#include "image/format.hpp"

namespace cudakit {

/// For a format that is only read.
[[noreturn]] void refuse_to_write(const ImageFormat& format);

Rope convert(const ImageFile& file, const ImageFormat& target, const ImageJob& job);

}  // namespace cudakit
