#pragma once

#include <vector>

#include "image/batch/plan.hpp"

namespace cudakit::batch {

/// The seconds of so many cores that the GPU's codecs would take over, from the files' sizes and a
/// few of their headers. It uses no clock, so that one command always chooses the same device, and
/// so writes the same bytes.
double seconds_saved_by_gpu(const std::vector<Item>& items, const ImageEncoding& encoding,
                            unsigned threads, Purpose purpose);

}  // namespace cudakit::batch
