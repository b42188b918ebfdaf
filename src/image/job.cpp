#include "image/job.hpp"

namespace cudakit {

bool ImageJob::brighten(Pixels& pixels) const {
  const bool is_whole = brightener.awaits_survey();
  if (is_whole) brightener.learn(survey(pixels), pool);
  const Effect effect = brightener.apply(pixels, worker(), role);
  if (is_whole && brightener.awaits_result())
    brightener.learn_result(count(pixels), effect.clipped);
  count_result(pixels.shape, effect);
  return effect.changed || encoding.compression == Compression::small;
}

void ImageJob::count_result(ImageShape shape, Effect effect) const {
  ImageResult& totals = report.image ? *report.image : report.image.emplace();
  totals.clipped += effect.clipped;
  totals.pixels += area_of(shape);
  totals.samples += area_of(shape) * colour_channels(shape.channels);
}

void ImageJob::deliver(Pixels& pixels, const Delivery& delivery) const {
  // A shrunk image has the levels between its old ones.
  if (pixels.depth < 8 && delivery.flattened(delivery.shrunk(pixels.shape)) != pixels.shape)
    pixels = pixels.with_8_bits();
  apply_edit({.delivery = delivery}, pixels, worker());
}

}  // namespace cudakit
