#include "image/pixels/pixels.hpp"

namespace cudakit {

bool Pixels::is_opaque() const {
  if (!has_alpha(shape.channels)) return true;
  for (std::size_t pixel = 1; pixel <= count(); ++pixel) {
    if (sample(pixel * shape.channels - 1) != max_sample()) return false;
  }
  return true;
}

Pixels Pixels::without_alpha() const {
  Pixels colours = allocate({shape.width, shape.height, colour_channels(shape.channels)}, depth);
  for (std::size_t from = 0, to = 0; from < count() * shape.channels; ++from) {
    if (!is_alpha(from, shape.channels)) colours.set_sample(to++, sample(from));
  }
  return colours;
}

void Pixels::unmultiply() const {
  const unsigned colours = colour_channels(shape.channels);
  for (std::size_t at = 0; at < count() * shape.channels; at += shape.channels) {
    for (unsigned k = 0; k < colours; ++k)
      set_sample(at + k, unmultiplied(sample(at + k), sample(at + colours), max_sample()));
  }
}

Pixels Pixels::with_8_bits() const {
  Pixels scaled = allocate(shape, 8);
  for (std::size_t i = 0; i < count() * shape.channels; ++i) {
    scaled.set_sample(i, (sample(i) * 255 + max_sample() / 2) / max_sample());
  }
  return scaled;
}

}  // namespace cudakit
