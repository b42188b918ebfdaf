#include "image/jpeg/rewrite.hpp"

#include "image/jpeg/encoder.hpp"
#include "image/jpeg/thumbnail.hpp"
#include "image/jpeg/trailer.hpp"

namespace cudakit::jpeg {

Rope rewrite(const Structure& file, Rope coded, const ImageJob& job) {
  job.log.warn(loss_warning);
  if (file.stray_bytes > most_stray_bytes)
    job.drop("the data between its segments", "no viewer shows it");
  std::string head(start_of_image);
  std::string exif = with_thumbnail_brightened(file.exif(), largest_exif, job);
  std::size_t index_at = 0;
  for (const Segment& segment : file.metadata) {
    if (index_at == 0 && segment.is(app2, mpf_label)) index_at = head.size();
    if (!exif.empty() && segment.is_exif()) {
      head += format_metadata(std::exchange(exif, {}), "");
    } else {
      head += text_of(segment.whole);
    }
  }
  Rope trailer = move_trailer(file, head, index_at, coded.size(), job);
  Rope rope;
  rope.append(head);
  rope.append(std::move(coded));
  rope.append(std::move(trailer));
  return rope;
}

}  // namespace cudakit::jpeg
