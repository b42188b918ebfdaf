// Brightening a WebP so that only the chunks of its colours change.
#include "image/format.hpp"
#include "image/formats/optional_formats.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "base/threads/stage.hpp"
#include "image/formats/jpeg/thumbnail.hpp"
#include "image/formats/webp/codec.hpp"
#include "image/formats/webp/quality.hpp"
#include "image/metadata/exif.hpp"

namespace cudakit::webp {
namespace {

constexpr int quality_of_conversions = 90;

std::optional<int> quality_for(const Frame& frame, const ImageJob& job) {
  if (!frame.is_lossy()) return std::nullopt;
  return job.encoding.quality ? job.encoding.quality : estimate_quality(frame.colours.data);
}

/// The frame's new chunk of colours; empty if it keeps the old one.
Rope brighten_frame(const Frame& frame, const ImageJob& job) {
  Timing& ms = job.report.timing_ms;
  Pixels pixels = timed("decode", ms.read, [&] { return decode_frame(frame); });
  const bool changes = job.brighten(pixels) || (frame.is_lossy() && job.encoding.quality);
  Rope chunk;
  if (!changes) return chunk;
  const Stage stage("encode", ms.write);
  // A lossy frame's alpha has a chunk of its own, which stays.
  chunk.append(encode_pixels(pixels, {quality_for(frame, job), !frame.is_lossy()}, job));
  return chunk;
}

Rope edit_metadata(Bytes file, const MetadataEdit& edit, const ImageJob& job) {
  const Container container(file);
  Rope edited = container.with_metadata([&](std::string_view type, std::string& data) {
    if (edit.strip == Strip::all) return false;
    if (type == "EXIF") {
      edit_exif(data, edit);
    } else if (type == "XMP ") {
      edit_xmp(data, edit);
    } else if (edit.hides_location()) {
      job.drop(fmt::format("the {} chunk", printable(type)), may_hold_location);
      return false;
    }
    return true;
  });
  edited.refer(job.kept_trailer(container.trailer));
  return edited;
}

class File final : public ImageFile {
 public:
  explicit File(Bytes file) : ImageFile(webp_format, file), container_(file) {}

  [[nodiscard]] ImageInfo info() const override {
    std::uint64_t pixels = 0;
    for (const Frame& frame : container_.frames) pixels += area_of(frame.shape);
    // A lone frame that does not fill its canvas is no still image either.
    return {.shape = container_.canvas,
            .animated = container_.frames.size() > 1 || pixels != area_of(container_.canvas),
            .is_lossy = std::ranges::any_of(container_.frames, &Frame::is_lossy),
            .pixels_in_all_parts = pixels,
            .trailer = container_.trailer};
  }

  [[nodiscard]] double working_copies(const ImageJob& job) const override {
    const bool all_lossy = std::ranges::all_of(container_.frames, &Frame::is_lossy);
    const bool small = job.encoding.compression == Compression::small;
    const double output = 2.0 * static_cast<double>(bytes.size()) / info().decoded_bytes();
    // libwebp's encoder takes most of this, as measured on photos.
    return output + (all_lossy ? (small ? 5 : 3) : (small ? 12 : 8));
  }

  [[nodiscard]] Metadata metadata() const override {
    constexpr std::array known{"VP8X", "VP8 ", "VP8L", "ALPH", "ANIM", "ANMF", "ICCP", "EXIF"};
    const std::string_view exif = without_exif_name(text_of(container_.find("EXIF")));
    Metadata metadata{std::string(exif), std::string(text_of(container_.find("ICCP")))};
    for (const Chunk& chunk : container_.chunks) {
      if (std::ranges::count(known, chunk.type) > 0) continue;
      metadata.others.push_back(
          chunk.type == "XMP " ? "XMP" : fmt::format("the {} chunk", printable(chunk.type)));
    }
    if (!container_.trailer.empty()) metadata.others.emplace_back("the data after the image");
    return metadata;
  }

  [[nodiscard]] Rope brighten(const ImageJob& job) const override {
    if (delivery(job).changes(container_.canvas) ||
        (info().animated && is_local(job.brightener.adjustment())))
      return redraw(job);
    std::vector<Rope> colours(container_.frames.size());
    std::ranges::transform(container_.frames, colours.begin(),
                           [&](const Frame& frame) { return brighten_frame(frame, job); });
    if (std::ranges::all_of(colours, [](const Rope& chunk) { return chunk.size() == 0; }))
      return as_it_is(bytes);
    return container_.with_colours(std::move(colours), new_exif(job));
  }

  [[nodiscard]] Picture decode(const ImageJob& /*job*/) const override {
    return {decode_frame(container_.frames[0])};
  }

  void for_each_picture(const ImageJob& /*job*/, const Visitor& visit) const override {
    for (const Frame& frame : container_.frames) visit(decode_frame(frame));
  }

  void for_each_view(const ImageJob& job, const Visitor& visit) const override {
    if (!info().animated) return for_each_picture(job, visit);
    AnimationCanvas canvas(container_.canvas, 8, container_.frames.size(), job.encoding.max_pixels);
    for (const Frame& frame : container_.frames)
      visit(canvas.show(decode_frame(frame), frame.placement));
  }

 private:
  [[nodiscard]] std::string new_exif(const ImageJob& job) const {
    return jpeg::with_thumbnail_brightened(std::string(text_of(container_.find("EXIF"))), INT32_MAX,
                                           job);
  }

  [[nodiscard]] Rope redraw(const ImageJob& job) const {
    const Delivery wanted = delivery(job);
    Rope storage;
    std::vector<Bytes> images;
    for_each_view(job, [&](Pixels pixels) {
      job.brighten(pixels);
      job.deliver(pixels, wanted);
      const Stage stage("encode", job.report.timing_ms.write);
      const Coding coding{quality_for(container_.frames[images.size()], job)};
      images.push_back(storage.keep(encode_pixels(pixels, coding, job)));
    });
    Rope file =
        container_.with_whole_frames(wanted.delivered(container_.canvas), images, new_exif(job));
    file.keep(std::move(storage));
    return file;
  }

  Container container_;
};

Rope encode_picture(Picture picture, const ImageJob& job) {
  if (picture.resolution && picture.exif.empty()) {
    picture.exif = exif_with(*picture.resolution);
  } else if (picture.resolution && !resolution_in(bytes_of(picture.exif))) {
    job.warn(fmt::format("converting to {} drops the resolution, which its EXIF does not have",
                         webp_format.name));
  }
  Coding coding{job.encoding.quality};
  if (picture.was_lossy && !coding.quality) coding.quality = quality_of_conversions;
  Buffer image = encode_pixels(picture.pixels, coding, job);
  Rope file = make_file(picture.pixels.shape, image.span(), picture.exif, picture.icc_profile);
  file.keep(std::move(image));
  return file;
}

}  // namespace
}  // namespace cudakit::webp

constinit const cudakit::ImageFormat cudakit::webp_format = completed(
    known_of_webp, is_webp, parse_as<webp::File>, webp::encode_picture, webp::edit_metadata);
