#include "image/formats/jpeg/rewrite.hpp"

#include "base/byte_order.hpp"
#include "image/formats/jpeg/encoder.hpp"
#include "image/formats/jpeg/thumbnail.hpp"
#include "image/formats/jpeg/trailer.hpp"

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

Rope write_picture(const Picture& picture, Rope coded, const ImageJob& job) {
  constexpr std::size_t jfif_size = 18;  // It must stay first.
  job.log.warn(loss_warning);
  Rope rope;
  rope.refer(bytes_of(start_of_image));
  std::string jfif(text_of(coded.parts()[0].first(jfif_size)));
  if (const auto& resolution = picture.resolution) {
    constexpr std::size_t unit_at = 11;
    const auto density = [](double per_inch) {
      return big_endian(std::lround(std::clamp(per_inch, 1.0, 65535.0)), 2);
    };
    jfif.replace(unit_at, 5, '\1' + density(resolution->x) + density(resolution->y));
  }
  rope.append(jfif);
  rope.append(format_metadata(picture.exif, picture.icc_profile));
  for (std::size_t k = 0; k < coded.parts().size(); ++k)
    rope.refer(coded.parts()[k].subspan(k == 0 ? jfif_size : 0));
  rope.keep(std::move(coded));
  return rope;
}

}  // namespace cudakit::jpeg
