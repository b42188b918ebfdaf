// Brightening a JPEG so that its coding, its metadata and its trailer stay.
#include "image/format.hpp"

#include "base/errors.hpp"
#include "base/stage.hpp"
#include "image/jpeg/libjpeg.hpp"
#include "image/jpeg/trailer.hpp"

namespace cudakit::jpeg {
namespace {

bool is_jpeg(Bytes file) {
  return text_of(file).starts_with("\xff\xd8\xff");
}

ImageInfo probe(Bytes file) {
  // Several scans, or optimised tables, keep 16-bit coefficients of the whole image on that side.
  const Structure structure(file);
  return {.shape = structure.shape, .working_copies = structure.scans > 1 ? 6U : 4U};
}

Rope brighten(Bytes file, const ImageJob& job) {
  const Structure structure(file);
  Decoded image =
      timed("decode", job.report.timing_ms.read, [&] { return decode(structure.image); });
  job.brighten(image.pixels);
  const Stage stage("encode", job.report.timing_ms.write);
  Rope coded = encode(image.pixels, image.coding.get(), job);

  const MovedMetadata metadata = move_metadata(structure, coded.size());
  if (!metadata.problem.empty()) {
    if (job.in_place) fail("{}, so --in-place could lose that; use --out-dir", metadata.problem);
    job.log.write(LogLevel::warning, "{}: {}; it is copied, but the offsets to it may be wrong",
                  job.name, metadata.problem);
  }
  Rope rope;
  rope.refer(bytes_of(start_of_image));
  rope.append(metadata.segments);
  rope.append(std::move(coded));
  rope.refer(structure.trailer);
  return rope;
}

Picture decode_picture(Bytes file, const ImageJob& /*job*/) {
  const Structure structure(file);
  return {decode(structure.image).pixels, structure.exif(), structure.icc_profile()};
}

Rope encode_picture(Picture picture, const ImageJob& job) {
  constexpr std::size_t jfif_size = 18;  // It must stay first.
  Rope coded = encode(picture.pixels, nullptr, job);
  Rope rope;
  rope.refer(bytes_of(start_of_image));
  rope.refer(coded.parts()[0].first(jfif_size));
  rope.append(format_metadata(picture.exif, picture.icc_profile));
  for (std::size_t k = 0; k < coded.parts().size(); ++k)
    rope.refer(coded.parts()[k].subspan(k == 0 ? jfif_size : 0));
  rope.keep(std::move(coded));
  return rope;
}

}  // namespace
}  // namespace cudakit::jpeg

const cudakit::ImageFormat cudakit::jpeg_format{.name = "JPEG",
                                                .extensions = {".jpg", ".jpeg", ".jpe", ".jfif"},
                                                .holds_metadata = true,
                                                .recognises = jpeg::is_jpeg,
                                                .probe = jpeg::probe,
                                                .brighten = jpeg::brighten,
                                                .decode = jpeg::decode_picture,
                                                .encode = jpeg::encode_picture};
