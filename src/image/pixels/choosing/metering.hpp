// What an image's miniature tells of it.
#pragma once

#include "core/histogram.hpp"
#include "image/pixels/light.hpp"

namespace cudakit {

/// Of at least one value; `share` is under 1.
template <class T>
T percentile_of(std::vector<T> values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

/// The mean colour of a part of an image.
struct Patch {
  unsigned pixels = 0;
  std::array<unsigned, 3> sums{};

  void add(std::array<unsigned, 3> colour) {
    ++pixels;
    for (unsigned c = 0; c < 3; ++c) sums[c] += colour[c];
  }
};

/// The plain surround of a product shot.
struct Backdrop {
  bool is_transparent = false;  ///< The product has been cut out, and nothing shows the light.
  std::array<unsigned, 3> colour{};
  double brightness = 0;
};

/// Nothing unless most of the image's border is one colour, and not black.
std::optional<Backdrop> find_backdrop(const Pixels& miniature);

/// Counts the parts of the product that are brighter than its backdrop, and all else as black.
Histogram count_pale_product(const Pixels& miniature, const Backdrop& backdrop);

/// In 8-bit steps, and a multiple of 1/16. It is 0 where it would not show.
double measure_noise(const Pixels& miniature);

/// Takes the miniature of an animation's `count`th frame into `pooled`, in which every frame so far
/// then has a like share of the cells.
void pool_miniature(Pixels& pooled, Pixels next, unsigned count);

}  // namespace cudakit
