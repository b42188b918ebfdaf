#include "image/jpeg/rewrite.hpp"

#include "base/errors.hpp"
#include "image/jpeg/encoder.hpp"
#include "image/jpeg/thumbnail.hpp"
#include "image/jpeg/trailer.hpp"

namespace cudakit::jpeg {

Rope rewrite(const Structure& file, Rope coded, const ImageJob& job) {
  job.log.warn(loss_warning);
  const MovedMetadata metadata =
      move_metadata(file, with_thumbnail_brightened(file.exif(), largest_exif, job), coded.size());
  if (!metadata.problem.empty()) {
    if (job.in_place) fail("{}, so @in_place could lose that; use @out_dir", metadata.problem);
    job.warn(metadata.problem + "; it is copied, but the offsets to it may be wrong");
  }
  Rope rope;
  rope.refer(bytes_of(start_of_image));
  rope.append(metadata.segments);
  rope.append(std::move(coded));
  rope.refer(file.trailer);
  return rope;
}

}  // namespace cudakit::jpeg
