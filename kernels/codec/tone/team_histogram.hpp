#pragma once

#include "block/team.hpp"

namespace cudakit::kernels {

/// Of an image of 8 bits: 256 for each colour. One of grey uses the first 256.
constexpr unsigned histogram_counters = 3 * 256;

/// Counts a team's part of an image in shared memory, and adds that to the image's counters once.
class TeamHistogram {
 public:
  /// look(k) calls count(), for each k below `parts`.
  template <class Team, class Look>
  CUDAKIT_HOST_DEVICE void add_to(unsigned* of_image, const Team& team, unsigned parts, Look look) {
    team.range(histogram_counters, [&](unsigned k) { counters_[k] = 0; });
    team.range(parts, look);
    team.range(histogram_counters, [&](unsigned k) {
      if (counters_[k] != 0) atomic_add(of_image[k], counters_[k]);
    });
  }

  CUDAKIT_HOST_DEVICE void count(unsigned colour, int value) {
    atomic_add(counters_[256 * colour + static_cast<unsigned>(value)], 1);
  }

 private:
  unsigned counters_[histogram_counters];
};

}  // namespace cudakit::kernels
