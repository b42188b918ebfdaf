// What cudakit reads of EXIF besides the orientation and the thumbnail.
#pragma once

#include "base/buffer.hpp"
#include "image/metadata/metadata.hpp"

namespace cudakit {

/// Of the image file at `path`; empty if it has none. Of a JPEG, only the start is read.
std::string exif_of(const std::string& path, std::uint64_t max_pixels);

/// When the photo was taken, in seconds. Nothing if the data does not say.
std::optional<double> capture_time_in(Bytes exif);

std::optional<Resolution> resolution_in(Bytes exif);

/// EXIF that holds nothing else.
std::string exif_with(Resolution resolution);

/// A fraction of two 32-bit numbers, as TIFF holds a resolution.
std::pair<std::uint32_t, std::uint32_t> as_rational(double value);

}  // namespace cudakit
