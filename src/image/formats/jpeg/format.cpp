// Brightening a JPEG so that its coding, its metadata and its trailer stay.
#include "image/format.hpp"

#include "base/byte_order.hpp"
#include "base/threads/stage.hpp"
#include "image/formats/jpeg/encoder.hpp"
#include "image/formats/jpeg/on_device.hpp"
#include "image/formats/jpeg/rewrite.hpp"
#include "image/formats/jpeg/strips.hpp"
#include "image/formats/jpeg/trailer.hpp"

namespace cudakit::jpeg {
namespace {

bool is_jpeg(Bytes file) {
  return text_of(file).starts_with("\xff\xd8\xff");
}

Recoded recode_whole(Decoder& decoder, const Delivery& delivery, const ImageJob& job) {
  Pixels pixels = timed("decode", job.report.timing_ms.read, [&] { return decoder.read_all(job); });
  const bool changes = job.brighten(pixels);
  if (!changes && !is_asked_to_recode(job.encoding) && !delivery.changes(pixels.shape))
    return std::nullopt;
  job.deliver(pixels, delivery);
  return timed("encode", job.report.timing_ms.write, [&] { return encode(pixels, &decoder, job); });
}

std::optional<std::size_t> find_end(Bytes stream, std::size_t& scanned) {
  for (std::size_t at = std::max(scanned, start_of_image.size());;) {
    scanned = at;
    if (at >= stream.size()) return std::nullopt;
    const std::size_t marker = next_marker(stream, at);
    if (marker == stream.size()) {
      scanned = stream.size() - 1;  // That byte may be half of a marker.
      return std::nullopt;
    }
    scanned = marker;
    const std::string_view rest = text_of(stream.subspan(marker));
    if (rest.starts_with(start_of_image)) return marker;  // The frame was cut short.
    if (rest.starts_with(end_of_image)) break;
    if (rest.size() < 4) return std::nullopt;
    at = marker + 2 + read_big(stream, marker + 2, 2);
  }
  const std::size_t end = scanned + end_of_image.size();
  try {
    return std::max(end, end_of_indexed_images(Structure(stream.first(end))));
  } catch (const Error&) {
    return end;  // It fails again when its turn comes, with its number.
  }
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
    return coefficients + (job.may_work_in_strips() && suits_strips(job) ? 0.25 : 2);
  }
  [[nodiscard]] Metadata metadata() const override {
    return {.exif = structure_.exif(),
            .icc_profile = structure_.icc_profile(),
            .others = structure_.other_metadata(),
            .resolution = structure_.resolution()};
  }
  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    Recoded coded = recode(job);
    return coded ? rewrite(structure_, std::move(*coded), job) : as_it_is(bytes);
  }
  [[nodiscard]] Picture decode(const ImageJob& job) const override {
    return {Decoder(structure_.image).read_all(job)};
  }
  [[nodiscard]] ImageSurvey survey(const ImageJob& job) const override {
    if (!job.may_work_in_strips() || job.brightener.needs_miniature())
      return ImageFile::survey(job);
    Decoder decoder(structure_.image);
    return {count_in_strips(decoder, job)};
  }
  [[nodiscard]] DeviceImage offer(const ImageJob& job,
                                  std::optional<ImageShape> rewritten) const override {
    return jpeg::offer(bytes, structure_, job, rewritten);
  }

 private:
  /// Whether each pixel is done by itself, with no need to see the others first.
  [[nodiscard]] bool suits_strips(const ImageJob& job) const {
    const Brightener& brightener = job.brightener;
    if (brightener.only_measures()) return !brightener.may_need_stages(structure_.shape.channels);
    return !brightener.awaits_survey() && !is_local(brightener.adjustment()) &&
           !delivery(job).changes(structure_.shape);
  }

  [[nodiscard]] Recoded recode(const ImageJob& job) const {
    Decoder decoder(structure_.image);
    const std::size_t size = structure_.image.size();
    const Brightener& brightener = job.brightener;
    const bool is_table =
        !brightener.only_measures() && !brightener.may_need_stages(structure_.shape.channels);
    if (suits_strips(job) && is_table && !job.tones_on_gpu && !brightener.verifies()) {
      if (std::optional<Recoded> coded = recode_in_bands(decoder, size, job))
        return std::move(*coded);
    }
    return job.may_work_in_strips() && suits_strips(job)
               ? recode_in_strips(decoder, size, job)
               : recode_whole(decoder, delivery(job), job);
  }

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
                                                .device_codec = &jpeg::device_codec,
                                                .edit_metadata = jpeg::edit_metadata,
                                                .find_end = jpeg::find_end};
