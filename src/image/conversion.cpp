#include "image/conversion.hpp"

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/stage.hpp"
#include "image/jpeg/thumbnail.hpp"
#include "image/orientation.hpp"
#include "image/stb_codec.hpp"
#include "image/unchanged.hpp"

namespace cudakit {
namespace {

bool through_stb(const ImageJob& job) {
  return job.encoding.codec == Codec::stb;
}

Picture decode(const ImageFile& file, const ImageJob& job) {
  // stb_image misreads many files of the simple formats, and cannot read the rest.
  const bool suits_stb = &file.format == &png_format || &file.format == &jpeg_format;
  if (!through_stb(job) || !suits_stb) return file.decode(job);
  if (file.info().lacks_end)
    fail("it has no end marker, and stb_image cannot tell if it is whole; use @codec auto");
  return stb_decode(file.bytes, job);
}

Pixels in_grey(const Pixels& colours, const ImageFormat& target, const ImageJob& job) {
  Pixels greys = Pixels::allocate({colours.shape.width, colours.shape.height, 1}, colours.depth);
  bool had_colour = false;
  for (std::size_t pixel = 0; pixel < colours.count(); ++pixel) {
    const unsigned red = colours.sample(3 * pixel);
    const unsigned green = colours.sample(3 * pixel + 1);
    const unsigned blue = colours.sample(3 * pixel + 2);
    had_colour |= red != green || green != blue;
    greys.set_sample(pixel, (299 * red + 587 * green + 114 * blue + 500) / 1000);
  }
  if (had_colour) {
    job.warn(
        fmt::format("{} holds only grey, so the colour is dropped; a .ppm keeps it", target.name));
  }
  return greys;
}

void fit_pixels(Pixels& pixels, unsigned stored_depth, const ImageFormat& target,
                const ImageJob& job) {
  if (has_alpha(pixels.shape.channels) && !target.holds_alpha) {
    if (!pixels.is_opaque())
      fail("it has transparency, which {} cannot hold; write a .png", target.name);
    job.warn(fmt::format("{} has no alpha channel, so the image's, which is all opaque, is dropped",
                         target.name));
    pixels = pixels.without_alpha();
  }
  if (pixels.shape.channels == 3 && !target.holds_colour) pixels = in_grey(pixels, target, job);
  if (stored_depth > 8 && (through_stb(job) || !target.holds_16_bits)) {
    job.warn(fmt::format("{} holds 8 bits a sample, so {} are rounded to 8",
                         through_stb(job) ? phrase("@codec stb") : target.name, stored_depth));
    if (pixels.depth > 8) pixels = pixels.with_8_bits();
  }
}

void fit_metadata(Picture& picture, Metadata metadata, const ImageFormat& target,
                  const ImageJob& job) {
  const unsigned orientation = orientation_in(bytes_of(metadata.exif));
  std::vector<std::string> dropped;
  const auto carry = [&](std::string& block, std::string_view name, std::size_t room) {
    if (block.empty()) return std::string();
    if (!target.holds_metadata || through_stb(job)) {
      dropped.emplace_back(name);
    } else if (block.size() > room) {
      dropped.push_back(fmt::format("{} ({} bytes, where {} fit)", name, block.size(), room));
    } else {
      return std::move(block);
    }
    return std::string();
  };
  picture.exif = carry(metadata.exif, "EXIF", target.largest_exif);
  picture.exif = jpeg::with_thumbnail_brightened(std::move(picture.exif), target.largest_exif, job);
  picture.icc_profile = carry(metadata.icc_profile, "the ICC profile", target.largest_icc_profile);
  dropped.insert(dropped.end(), metadata.others.begin(), metadata.others.end());

  if (through_stb(job)) {
    job.warn(phrase("@codec stb expands palettes, and drops all metadata{}{}",
                    dropped.empty() ? "" : ": ", join(dropped, ", ")));
  } else if (!dropped.empty()) {
    job.warn(fmt::format("converting to {} drops {}", target.name, join(dropped, ", ")));
  }
  if (orientation != upright && picture.exif.empty()) {
    picture.pixels = turned_upright(picture.pixels, orientation);
    job.warn("the output has no orientation tag, so the pixels are turned upright");
  }
}

}  // namespace

void refuse_to_write(const ImageFormat& format) {
  fail("cudakit reads {} but cannot write it; give @out_format", format.name);
}

Rope convert(const ImageFile& file, const ImageFormat& target, const ImageJob& job) {
  if (target.encode == nullptr) refuse_to_write(target);
  const ImageInfo info = file.info();
  if (info.animated) {
    fail("{}; write a {}{}",
         &file.format == &tiff_format ? "it has several pages, and would lose all but one"
                                      : "it is animated, and would lose its frames",
         file.format.extensions[0], through_stb(job) ? phrase(", with @codec auto") : "");
  }
  Timing& ms = job.report.timing_ms;
  Picture picture = timed("decode", ms.read, [&] { return decode(file, job); });
  picture.was_lossy = file.format.is_lossy || info.is_lossy;
  const bool keeps_bytes = &target == &file.format && info.depth == picture.pixels.depth &&
                           !job.encoding.quality && !needs_encoding(picture.pixels, job);
  job.brighten(picture.pixels);
  if (keeps_bytes) return as_it_is(file.bytes);

  const Stage stage("encode", ms.write);
  fit_pixels(picture.pixels, info.depth, target, job);
  fit_metadata(picture, file.metadata(), target, job);
  return through_stb(job) ? stb_encode(target, std::move(picture), job)
                          : target.encode(std::move(picture), job);
}

}  // namespace cudakit
