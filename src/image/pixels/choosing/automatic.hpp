#pragma once

#include "image/pixels/choosing/aim.hpp"

namespace cudakit {

/// The exposure, lift and shadows that light a dark or backlit picture; none for any other.
Adjustment choose_automatically(const ImageSurvey& survey, double max_stops,
                                const LightTables& light);

}  // namespace cudakit
