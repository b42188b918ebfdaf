// From one format to another, or through stb_image: keeping what can be kept, and naming the rest.
#pragma once

#include "image/format.hpp"

namespace cudakit {

/// For a format that is only read.
[[noreturn]] void refuse_to_write(const ImageFormat& format);

Rope convert(const ImageFile& file, const ImageFormat& target, const ImageJob& job);

/// All of that but the encoding.
Picture prepare_conversion(const ImageFile& file, const ImageFormat& target, const ImageJob& job);

/// Whether a conversion would change its pixels by more than dropping alpha, as only a core can.
bool needs_fitting(const ImageFile& file, const ImageFormat& target);

/// For a file that needs no fitting, from what the target's device encoder has `coded`.
Rope finish_conversion(const ImageFile& file, const ImageFormat& target, Rope coded,
                       const ImageJob& job);

}  // namespace cudakit
