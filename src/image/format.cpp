#include "image/format.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/stage.hpp"
#include "base/text.hpp"
#include "image/stb_codec.hpp"

namespace cudakit {
namespace {

// TGA has no signature, so it is tried last.
constexpr std::array formats{&png_format, &jpeg_format, &pnm_format, &bmp_format, &tga_format};

void fit_to(const ImageFormat& target, Picture& picture, const ImageJob& job) {
  Pixels& pixels = picture.pixels;
  if (has_alpha(pixels.shape.channels) && !target.holds_alpha) {
    if (!pixels.is_opaque())
      fail("it has transparency, which {} cannot hold; write a .png", target.name);
    pixels = pixels.without_alpha();
  }
  if (pixels.depth > 8 && !target.holds_16_bits) {
    job.log.warn(fmt::format("{} holds 8 bits a sample, so 16 are rounded to 8", target.name));
    pixels = pixels.with_8_bits();
  }
}

}  // namespace

std::span<const ImageFormat* const> image_formats() {
  return formats;
}

const ImageFormat* format_named_by(std::string_view path) {
  const std::string extension = extension_of(path);
  const auto* found = std::ranges::find_if(formats, [&](const ImageFormat* format) {
    return !extension.empty() && std::ranges::count(format->extensions, extension) > 0;
  });
  return found == formats.end() ? nullptr : *found;
}

const ImageFormat& format_of(Bytes file) {
  if (file.empty()) fail("the file is empty");
  for (const ImageFormat* format : formats) {
    if (format->recognises(file)) return *format;
  }
  std::vector<std::string> names(formats.size());
  std::ranges::transform(formats, names.begin(), &ImageFormat::name);
  fail("not an image ({}), or its first bytes are damaged", join(names, ", "));
}

ImageInfo probe_image(Bytes file, std::uint64_t max_pixels) {
  const ImageInfo info = format_of(file).probe(file);
  if (info.pixels() > static_cast<double>(max_pixels)) {
    fail("{}x{} is over the limit of {} pixels; raise --max-pixels", info.shape.width,
         info.shape.height, max_pixels);
  }
  return info;
}

Rope transcode(Bytes file, const ImageFormat* target, const ImageJob& job) {
  const ImageFormat& source = format_of(file);
  if (target == nullptr) target = &source;
  const bool through_stb = job.encoding.codec == Codec::stb;
  if (target == &source && !through_stb) return source.brighten(file, job);

  if (source.probe(file).animated)
    fail("it is animated, and would lose its frames; write a .png, with --codec auto");
  const bool needs_stb = through_stb && source.holds_metadata;  // The rest use it where they can.
  Timing& ms = job.report.timing_ms;
  Picture picture =
      timed("decode", ms.read, [&] { return (needs_stb ? stb_decode : source.decode)(file, job); });
  job.brighten(picture.pixels);
  const Stage stage("encode", ms.write);
  fit_to(*target, picture, job);
  if (through_stb) {
    job.log.warn("--codec stb keeps 8 bits a sample, expands palettes, and drops all metadata");
    if (picture.pixels.depth > 8) picture.pixels = picture.pixels.with_8_bits();
    return stb_encode(*target, std::move(picture), job);
  }
  if (source.holds_metadata) {
    job.log.warn(fmt::format("converting to {} drops the metadata{}", target->name,
                             target->holds_metadata ? ", except EXIF and the ICC profile" : ""));
  }
  return target->encode(std::move(picture), job);
}

}  // namespace cudakit
