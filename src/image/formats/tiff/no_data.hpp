// Maps mark the samples that hold no data with one value. Those samples stay as they are, no other
// takes that value, and they do not count towards the image's brightness.
#pragma once

#include <optional>

#include "image/formats/tiff/page.hpp"

namespace cudakit::tiff {

/// Nothing if the page has none that its samples could take. A palette's indices never change.
std::optional<unsigned> no_data_value(const Page& page);

/// Corrects the page's stored samples `after` they were brightened, given those from `before`.
void keep_no_data(const Pixels& before, const Pixels& after, const Page& page, unsigned value);

/// The picture with alpha, in which the pixels whose stored colours are all no data are
/// transparent.
Pixels with_no_data_hidden(const Pixels& picture, const Pixels& stored, const Page& page,
                           unsigned value);

}  // namespace cudakit::tiff
