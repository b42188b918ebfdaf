// Brightening a JPEG so that its coding, its metadata and its trailer stay.
#include "image/format.hpp"

#include "base/threads/stage.hpp"
#include "image/formats/jpeg/encoder.hpp"
#include "image/formats/jpeg/on_device.hpp"
#include "image/formats/jpeg/rewrite.hpp"
#include "image/formats/jpeg/strips.hpp"
#include "image/formats/jpeg/trailer.hpp"
#include "image/pixels/unchanged.hpp"

namespace cudakit::jpeg {
namespace {

bool is_jpeg(Bytes file) {
  return text_of(file).starts_with("\xff\xd8\xff");
}

/// Nothing if the file is to keep its bytes.
std::optional<Rope> recode_whole(Decoder& decoder, const ImageJob& job) {
  Pixels pixels = timed("decode", job.report.timing_ms.read, [&] { return decoder.read_all(job); });
  const bool changes = is_asked_to_recode(job.encoding) || needs_encoding(pixels, job);
  job.brighten(pixels);
  if (!changes) return std::nullopt;
  return timed("encode", job.report.timing_ms.write, [&] { return encode(pixels, &decoder, job); });
}

class File final : public ImageFile {
 public:
  explicit File(Bytes file)
      : ImageFile(jpeg_format, file),
        structure_(file),
        unexplained_(unexplained_trailer(structure_)) {}

  [[nodiscard]] ImageInfo info() const override {
    return {.shape = structure_.shape, .lacks_end = structure_.lacks_end, .trailer = unexplained_};
  }
  [[nodiscard]] double working_copies(const ImageJob& job) const override {
    // Several scans, or optimised tables, keep 16-bit coefficients of the whole image on that side.
    const double coefficients =
        structure_.scans > 1 ? 4 : (job.encoding.compression == Compression::small ? 2 : 0);
    if (!job.may_work_in_strips()) return coefficients + 2;
    const bool holds_pixels = job.brightener.awaits_histogram() && !job.brightener.only_measures();
    return coefficients + (holds_pixels ? 1.25 : 0.25);
  }
  [[nodiscard]] Metadata metadata() const override {
    return {.exif = structure_.exif(),
            .icc_profile = structure_.icc_profile(),
            .others = structure_.other_metadata(),
            .resolution = structure_.resolution()};
  }
  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    Decoder decoder(structure_.image);
    std::optional<Rope> coded = job.may_work_in_strips()
                                    ? recode_in_strips(decoder, structure_.image.size(), job)
                                    : recode_whole(decoder, job);
    return coded ? rewrite(structure_, std::move(*coded), job) : as_it_is(bytes);
  }
  [[nodiscard]] Picture decode(const ImageJob& job) const override {
    return {Decoder(structure_.image).read_all(job)};
  }
  [[nodiscard]] Histogram histogram(const ImageJob& job) const override {
    if (!job.may_work_in_strips()) return ImageFile::histogram(job);
    Decoder decoder(structure_.image);
    return count_in_strips(decoder, job);
  }
  [[nodiscard]] DeviceImage offer(const ImageJob& job, bool rewrite) const override {
    return jpeg::offer(bytes, structure_, job, rewrite);
  }

 private:
  Structure structure_;
  Bytes unexplained_;
};

Rope encode_picture(Picture picture, const ImageJob& job) {
  return write_picture(picture, encode(picture.pixels, nullptr, job), job);
}

}  // namespace
}  // namespace cudakit::jpeg

const cudakit::ImageFormat cudakit::jpeg_format{.name = "JPEG",
                                                .extensions = {".jpg", ".jpeg", ".jpe", ".jfif"},
                                                .holds_metadata = true,
                                                .is_lossy = true,
                                                .largest_exif = jpeg::largest_exif,
                                                .largest_icc_profile = jpeg::largest_icc_profile,
                                                .recognises = jpeg::is_jpeg,
                                                .parse = parse_as<jpeg::File>,
                                                .encode = jpeg::encode_picture,
                                                .device_codec = &jpeg::device_codec};
