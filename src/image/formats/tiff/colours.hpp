// Between a page's stored samples and the picture that they show: min-is-black grey or RGB, with
// straight alpha and no other channel.
#pragma once

#include "image/formats/tiff/page.hpp"

namespace cudakit::tiff {

ImageShape picture_shape(const Page& page);
unsigned picture_depth(const Page& page);

/// Whether the stored samples are the picture already.
bool stores_picture(const Page& page);

Pixels picture_of(const Pixels& stored, const Page& page);
/// The reverse, for a page with no palette. A sample that looks the same keeps its stored value.
void store_picture(const Pixels& picture, const Pixels& stored, const Page& page);

/// The palette's entries, as a row of pixels, and its field with others in their place.
Pixels palette_of(const Page& page);
Field palette_field(const Pixels& entries, const Page& page);

}  // namespace cudakit::tiff
