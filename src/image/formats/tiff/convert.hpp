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

/// A new file, with what `draw` gives for each page and all of the page's tags that still hold. It
/// says in the edit what has become of the page's shape.
Rope redraw_pages(const Document& document, const ImageJob& job,
                  const std::function<Pixels(const Page&, MetadataEdit&)>& draw);

}  // namespace cudakit::tiff
