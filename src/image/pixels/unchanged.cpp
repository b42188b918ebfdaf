#include "image/pixels/unchanged.hpp"

namespace cudakit {

bool needs_encoding(const Pixels& pixels, const ImageJob& job) {
  if (job.encoding.compression == Compression::small) return true;
  const ToneTable& table = job.table_for(pixels);
  if (job.brightener.adjustment() == Adjustment{}) return false;
  const unsigned channels = pixels.shape.channels;
  // In nearly every image one of the first samples ends this.
  for (std::size_t i = 0; i < pixels.count() * channels; ++i) {
    if (table[pixels.sample(i)] != pixels.sample(i) && !is_alpha(i, channels)) return true;
  }
  return false;
}

}  // namespace cudakit
