#include "image/formats/png/convert.hpp"

#include "base/byte_order.hpp"
#include "image/formats/png/colour_key.hpp"
#include "image/formats/png/frames.hpp"
#include "image/formats/png/zlib_stream.hpp"

namespace cudakit::png {
namespace {

Pixels with_alpha(const Pixels& colours, const std::vector<bool>& transparent) {
  const unsigned channels = colours.shape.channels;
  Pixels pixels =
      Pixels::allocate({colours.shape.width, colours.shape.height, channels + 1}, colours.depth);
  for (std::size_t pixel = 0, to = 0; pixel < colours.count(); ++pixel) {
    for (unsigned k = 0; k < channels; ++k)
      pixels.set_sample(to++, colours.sample(pixel * channels + k));
    pixels.set_sample(to++, transparent[pixel] ? 0 : colours.max_sample());
  }
  return pixels;
}

}  // namespace

Pixels expand_palette(const Pixels& indices, const Document& document, const ImageJob& job) {
  const Bytes palette = document.find("PLTE").value_or(Bytes());
  const Bytes alphas = document.find("tRNS").value_or(Bytes());
  const unsigned channels = alphas.empty() ? 3 : 4;
  Pixels colours = Pixels::allocate({indices.shape.width, indices.shape.height, channels}, 8);
  bool all_listed = true;
  for (std::size_t pixel = 0; pixel < indices.count(); ++pixel) {
    const std::size_t index = indices.sample(pixel);
    const bool listed = 3 * index < palette.size();
    all_listed &= listed;
    for (unsigned k = 0; k < 3; ++k)
      colours.set_sample(pixel * channels + k, listed ? palette[3 * index + k] : 0);
    if (channels == 4)
      colours.set_sample(pixel * 4 + 3, index < alphas.size() ? alphas[index] : 255);
  }
  if (!all_listed) job.warn(beyond_palette_warning);
  return colours;
}

Pixels colours_of(const Frame& frame, const Document& document, const ImageJob& job) {
  Pixels pixels = decode_frame(frame, job);
  if (document.has_palette) pixels = expand_palette(pixels, document, job);
  if (const auto key = ColourKey::of(document)) pixels = with_alpha(pixels, key->mask(pixels));
  return pixels;
}

Picture decode_picture(const Document& document, const ImageJob& job) {
  check_crcs(document.chunks);
  for (const std::string& warning : document.warnings) job.warn(warning);
  Pixels pixels = colours_of(document.frames[0], document, job);
  if (pixels.depth < 8) pixels = pixels.with_8_bits();
  return {std::move(pixels)};
}

Rope write_picture(const Picture& picture, Rope stream, const ImageJob& job) {
  Rope extras;
  if (!picture.icc_profile.empty()) {
    const Rope profile =
        compress(bytes_of(picture.icc_profile), Compression::small, false, job.pool);
    append_chunk(extras, "iCCP",
                 std::string("ICC profile\0\0", 13).append(text_of(profile.parts()[0])));
  }
  if (!picture.exif.empty()) append_chunk(extras, "eXIf", picture.exif);
  if (const auto& resolution = picture.resolution) {
    const auto per_metre = [](double per_inch) {
      return big_endian(std::lround(std::min(per_inch / Resolution::metres_per_inch, 2e9)), 4);
    };
    append_chunk(extras, "pHYs", per_metre(resolution->x) + per_metre(resolution->y) + '\1');
  }
  return write_document({picture.pixels.shape, picture.pixels.depth}, std::move(extras),
                        std::move(stream));
}

Rope encode_picture(Picture picture, const ImageJob& job) {
  const Layout layout{picture.pixels.shape, picture.pixels.depth};
  Rope stream =
      encode_frame(std::exchange(picture.pixels, {layout.shape, layout.depth}), layout, job);
  return write_picture(picture, std::move(stream), job);
}

}  // namespace cudakit::png
