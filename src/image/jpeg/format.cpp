// Brightening a JPEG so that its coding, its metadata and its trailer stay.
#include "image/format.hpp"

#include "base/errors.hpp"
#include "base/stage.hpp"
#include "image/jpeg/libjpeg.hpp"
#include "image/jpeg/trailer.hpp"
#include "image/transfer_curve.hpp"
#include "image/unchanged.hpp"

namespace cudakit::jpeg {
namespace {

bool is_jpeg(Bytes file) {
  return text_of(file).starts_with("\xff\xd8\xff");
}

Rope brighten(Bytes file, const Structure& structure, const ImageJob& job) {
  Decoded image =
      timed("decode", job.report.timing_ms.read, [&] { return decode(structure.image, job); });
  const bool keeps_bytes = !job.encoding.quality && !needs_encoding(image.pixels, job);
  job.brighten(image.pixels);
  if (keeps_bytes) return as_it_is(file);
  const Stage stage("encode", job.report.timing_ms.write);
  Rope coded = encode(image.pixels, image.coding.get(), job);

  const MovedMetadata metadata = move_metadata(structure, coded.size());
  if (!metadata.problem.empty()) {
    if (job.in_place) fail("{}, so --in-place could lose that; use --out-dir", metadata.problem);
    job.warn(metadata.problem + "; it is copied, but the offsets to it may be wrong");
  }
  Rope rope;
  rope.refer(bytes_of(start_of_image));
  rope.append(metadata.segments);
  rope.append(std::move(coded));
  rope.refer(structure.trailer);
  return rope;
}

class File final : public ImageFile {
 public:
  explicit File(Bytes file) : ImageFile(jpeg_format, file), structure_(file) {}

  [[nodiscard]] ImageInfo info() const override {
    // Several scans, or optimised tables, keep 16-bit coefficients of the whole image on that side.
    return {.shape = structure_.shape,
            .working_copies = structure_.scans > 1 ? 6U : 4U,
            .lacks_end = structure_.lacks_end};
  }
  [[nodiscard]] Metadata metadata() const override {
    Metadata metadata{structure_.exif(), structure_.icc_profile(), structure_.other_metadata()};
    metadata.other_curve = other_curve_of_profile(bytes_of(metadata.icc_profile));
    return metadata;
  }
  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    return jpeg::brighten(bytes, structure_, job);
  }
  [[nodiscard]] Picture decode(const ImageJob& job) const override {
    return {jpeg::decode(structure_.image, job).pixels};
  }

 private:
  Structure structure_;
};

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
                                                .largest_exif = jpeg::largest_exif,
                                                .largest_icc_profile = jpeg::largest_icc_profile,
                                                .recognises = jpeg::is_jpeg,
                                                .parse = parse_as<jpeg::File>,
                                                .encode = jpeg::encode_picture};
