// To and from other formats. EXIF is a TIFF with no image, so its fields go in and out as they are.
#pragma once

#include "base/rope.hpp"
#include "image/formats/tiff/document.hpp"
#include "image/job.hpp"
#include "image/metadata/metadata.hpp"

namespace cudakit::tiff {

/// Of the first page.
Metadata read_metadata(const Document& document);

Rope encode_picture(Picture picture, const ImageJob& job);

}  // namespace cudakit::tiff
