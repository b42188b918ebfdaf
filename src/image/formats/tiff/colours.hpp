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

/// The palette's field, with every entry put through a table of the picture's depth.
Field toned_palette(const Page& page, const ToneTable& table);

}  // namespace cudakit::tiff
