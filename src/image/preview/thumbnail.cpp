#include "image/preview/thumbnail.hpp"

#include "image/preview/layout.hpp"
#include "image/preview/resize.hpp"

namespace cudakit::sheet {

Pixels thumbnail_of(const Pixels& image, std::size_t pairs) {
  const Size shape = size_of(image);
  return resized(image, fitted(shape, largest_frame(shape, pairs)));
}

}  // namespace cudakit::sheet
