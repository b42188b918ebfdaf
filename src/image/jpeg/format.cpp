// Brightening a JPEG so that its coding, its metadata and its trailer stay.
#include "image/format.hpp"

#include "base/threads/stage.hpp"
#include "image/jpeg/encoder.hpp"
#include "image/jpeg/on_device.hpp"
#include "image/jpeg/rewrite.hpp"
#include "image/transfer_curve.hpp"
#include "image/unchanged.hpp"

namespace cudakit::jpeg {
namespace {

bool is_jpeg(Bytes file) {
  return text_of(file).starts_with("\xff\xd8\xff");
}

bool works_in_strips(const ImageJob& job) {
  const Brightener& tone = job.brightener;
  return job.may_work_in_strips() && (!tone.awaits_histogram() || tone.only_measures());
}

// Each of these gives nothing if the file is to keep its bytes.

std::optional<Rope> recode_whole(Decoder& decoder, const ImageJob& job) {
  Pixels pixels = timed("decode", job.report.timing_ms.read, [&] { return decoder.read_all(job); });
  const bool changes = is_asked_to_recode(job.encoding) || needs_encoding(pixels, job);
  job.brighten(pixels);
  if (!changes) return std::nullopt;
  return timed("encode", job.report.timing_ms.write, [&] { return encode(pixels, &decoder, job); });
}

constexpr std::uint32_t strip_rows = 16;  // The usual unit's.

/// Calls visit(strip, its first row) from the top down. A strip stays in the core's cache.
template <class Visit>
void decode_strips(Decoder& decoder, const ImageJob& job, const Visit& visit) {
  const ImageShape shape = decoder.shape();
  Pixels strip = Pixels::allocate({shape.width, strip_rows, shape.channels}, 8);
  for (std::uint32_t y = 0; y < shape.height; y += strip_rows) {
    strip.shape.height = std::min(strip_rows, shape.height - y);
    timed("decode", job.report.timing_ms.read, [&] { decoder.read(strip, job); });
    visit(strip, y);
  }
}

std::optional<Rope> recode_in_strips(Decoder& decoder, std::size_t old_size, const ImageJob& job) {
  const ImageShape shape = decoder.shape();
  Timing& ms = job.report.timing_ms;
  std::optional<Encoder> encoder;
  bool changes = is_asked_to_recode(job.encoding);
  decode_strips(decoder, job, [&](Pixels& strip, std::uint32_t /*y*/) {
    changes = changes || needs_encoding(strip, job);
    job.brighten(strip);
    const Stage stage("encode", ms.write);
    // Only now are the tables of every scan known.
    if (!encoder)
      encoder.emplace(shape, &decoder, job.encoding).start(shape.height, old_size + old_size / 2);
    encoder->write(strip, 0, strip.shape.height);
  });
  if (!changes || !encoder) return std::nullopt;
  return without_start_marker(timed("encode", ms.write, [&] { return encoder->finish(); }));
}

class File final : public ImageFile {
 public:
  explicit File(Bytes file) : ImageFile(jpeg_format, file), structure_(file) {}

  [[nodiscard]] ImageInfo info() const override {
    return {.shape = structure_.shape, .lacks_end = structure_.lacks_end};
  }
  [[nodiscard]] double working_copies(const ImageJob& job) const override {
    // Several scans, or optimised tables, keep 16-bit coefficients of the whole image on that side.
    const double coefficients =
        structure_.scans > 1 ? 4 : (job.encoding.compression == Compression::small ? 2 : 0);
    return coefficients + (works_in_strips(job) ? 0.25 : 2);
  }
  [[nodiscard]] Metadata metadata() const override {
    Metadata metadata{structure_.exif(), structure_.icc_profile(), structure_.other_metadata()};
    metadata.other_curve = other_curve_of_profile(bytes_of(metadata.icc_profile));
    return metadata;
  }
  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    Decoder decoder(structure_.image);
    std::optional<Rope> coded = works_in_strips(job)
                                    ? recode_in_strips(decoder, structure_.image.size(), job)
                                    : recode_whole(decoder, job);
    return coded ? rewrite(structure_, std::move(*coded), job) : as_it_is(bytes);
  }
  [[nodiscard]] Picture decode(const ImageJob& job) const override {
    return {Decoder(structure_.image).read_all(job)};
  }
  void for_each_picture(const ImageJob& job,
                        const std::function<void(const Pixels&)>& visit) const override {
    if (!job.may_work_in_strips()) return ImageFile::for_each_picture(job, visit);
    Decoder decoder(structure_.image);
    decode_strips(decoder, job, [&](const Pixels& strip, std::uint32_t /*y*/) { visit(strip); });
  }
  [[nodiscard]] DeviceOffer offer(const ImageJob& job) const override {
    return jpeg::offer(bytes, structure_, job);
  }

 private:
  Structure structure_;
};

Rope encode_picture(Picture picture, const ImageJob& job) {
  constexpr std::size_t jfif_size = 18;  // It must stay first.
  job.log.warn(loss_warning);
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
                                                .is_lossy = true,
                                                .largest_exif = jpeg::largest_exif,
                                                .largest_icc_profile = jpeg::largest_icc_profile,
                                                .recognises = jpeg::is_jpeg,
                                                .parse = parse_as<jpeg::File>,
                                                .encode = jpeg::encode_picture,
                                                .device_codec = &jpeg::device_codec};
