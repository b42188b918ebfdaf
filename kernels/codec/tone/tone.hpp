#pragma once

#include "core/tone.hpp"

namespace cudakit::kernels {

/// What a tone did to an image, or to one thread's part of it.
struct ToneEffect {
  unsigned clipped;
  unsigned changed;  ///< Zero if no sample did.
};

/// An image's own table, in device memory.
struct ImageTone {
  const void* table;
  KeptRange kept;

  /// Padding is toned too, but `counts` for nothing.
  template <class Sample>
  CUDAKIT_HOST_DEVICE unsigned apply(unsigned sample, bool counts, ToneEffect& effect) const {
    const unsigned toned = static_cast<const Sample*>(table)[sample];
    if (counts) {
      effect.clipped += kept.clips(sample) ? 1U : 0U;
      effect.changed |= toned ^ sample;
    }
    return toned;
  }
};

}  // namespace cudakit::kernels
