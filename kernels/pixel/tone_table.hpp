#pragma once

#include "block/team.hpp"
#include "core/tone.hpp"

namespace cudakit::kernels {

/// What a tone did to an image, or to one thread's part of it.
struct ToneEffect {
  unsigned clipped;
  unsigned changed;  ///< Zero if no sample did.
};

/// Adds what each thread of a team has seen to the image's own.
template <class Team, class Effects>
CUDAKIT_HOST_DEVICE void add_effects(const Team& team, Effects& effects, ToneEffect& of_image) {
  const unsigned clipped = team.sum([&](unsigned thread) { return effects[thread].clipped; });
  const bool changed = team.any([&](unsigned thread) { return effects[thread].changed != 0; });
  team.each([&](unsigned thread) {
    if (thread == 0 && clipped != 0) atomic_add(of_image.clipped, clipped);
    if (thread == 0 && changed) atomic_or(of_image.changed, 1);
  });
}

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
