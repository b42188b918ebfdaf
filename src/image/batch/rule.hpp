#pragma once

#include "image/pixels/brightener.hpp"

namespace cudakit::batch {

/// A request's correction, once the file of a Match has been measured.
struct Rule {
  ToneRule tone = Adjustment{};  ///< For a film, each frame gets a brightness of its own.
  unsigned deflicker_frames = 0;
};

}  // namespace cudakit::batch
