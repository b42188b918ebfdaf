#pragma once

#include "api/run.hpp"
#include "image/pixels/brightener.hpp"

namespace cudakit {

/// A Match becomes the Target of its file's brightness.
Correction resolve_match(const Correction& correction, const ImageEncoding& encoding, Run& run);

/// Of any but a Match. A Deflicker's brightness is set for each frame.
ToneRule rule_of(const Correction& correction);

}  // namespace cudakit
