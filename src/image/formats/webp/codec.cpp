#include "image/formats/webp/codec.hpp"

#include <webp/decode.h>
#include <webp/encode.h>

#include <memory>
#include <new>

#include "base/errors.hpp"

namespace cudakit::webp {
namespace {

WebPConfig configuration(Coding coding, const ImageJob& job) {
  const bool small = job.encoding.compression == Compression::small;
  WebPConfig config;
  if (WebPConfigInit(&config) == 0) fail("libwebp is not the version that cudakit was built with");
  // On photos, the fast efforts take a third (lossy) and a ninth (lossless) of the time of
  // libwebp's defaults, for files 3% and 12% larger.
  if (coding.quality) {
    config.quality = static_cast<float>(*coding.quality);
    config.method = small ? 6 : 2;
  } else {
    WebPConfigLosslessPreset(&config, small ? 6 : 0);
    config.exact = 1;  // Otherwise it discards the colours of transparent pixels.
  }
  config.thread_level = job.has_cores_to_spare ? 1 : 0;
  return config;
}

Pixels grey_as_rgba(const Pixels& greys) {
  const unsigned channels = greys.shape.channels;
  Pixels colours = Pixels::allocate({greys.shape.width, greys.shape.height, 4}, 8);
  const std::uint8_t* from = greys.row(0);
  std::uint8_t* to = colours.row(0);
  for (std::size_t pixel = 0; pixel < greys.count(); ++pixel, from += channels, to += 4) {
    std::fill_n(to, 3, from[0]);
    to[3] = channels == 2 ? from[1] : 255;
  }
  return colours;
}

void import_pixels(WebPPicture& picture, const Pixels& pixels, bool with_alpha) {
  if (pixels.shape.channels < 3) return import_pixels(picture, grey_as_rgba(pixels), with_alpha);
  const auto copy_in = pixels.shape.channels == 3 ? WebPPictureImportRGB
                       : with_alpha               ? WebPPictureImportRGBA
                                                  : WebPPictureImportRGBX;
  if (copy_in(&picture, pixels.row(0), static_cast<int>(pixels.row_bytes())) == 0)
    throw std::bad_alloc();
}

[[noreturn]] void fail_to_encode(WebPEncodingError error) {
  if (error == VP8_ENC_ERROR_PARTITION0_OVERFLOW || error == VP8_ENC_ERROR_PARTITION_OVERFLOW)
    fail("the image has too much detail for a lossy WebP of its size; lower @quality");
  if (error == VP8_ENC_ERROR_OUT_OF_MEMORY || error == VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY ||
      error == VP8_ENC_ERROR_BAD_WRITE)
    throw std::bad_alloc();
  fail("libwebp cannot encode it (error {})", static_cast<int>(error));
}

}  // namespace

Pixels decode_frame(const Frame& frame) {
  Pixels pixels = Pixels::allocate(frame.shape, 8);
  WebPDecoderConfig config;
  WebPInitDecoderConfig(&config);
  config.output.colorspace = has_alpha(frame.shape.channels) ? MODE_RGBA : MODE_RGB;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {pixels.row(0), static_cast<int>(pixels.row_bytes()),
                          pixels.samples.size()};
  const VP8StatusCode status = WebPDecode(frame.coded.data(), frame.coded.size(), &config);
  if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status != VP8_STATUS_OK) fail("the WebP is damaged: its pixels are corrupt or cut short");
  return pixels;
}

Buffer encode_pixels(const Pixels& pixels, Coding coding, const ImageJob& job) {
  const auto [width, height, channels] = pixels.shape;
  if (std::max(width, height) > WEBP_MAX_DIMENSION) {
    fail(
        "{}x{} is too large for WebP, which holds at most {} pixels a side; write a .png or a .tif",
        width, height, WEBP_MAX_DIMENSION);
  }
  const WebPConfig config = configuration(coding, job);
  WebPMemoryWriter output;
  WebPMemoryWriterInit(&output);
  const std::unique_ptr<WebPMemoryWriter, decltype(&WebPMemoryWriterClear)> output_owner(
      &output, WebPMemoryWriterClear);
  WebPPicture picture;
  WebPPictureInit(&picture);
  const std::unique_ptr<WebPPicture, decltype(&WebPPictureFree)> picture_owner(&picture,
                                                                               WebPPictureFree);
  picture.use_argb = config.lossless;
  picture.width = static_cast<int>(width);
  picture.height = static_cast<int>(height);
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &output;
  import_pixels(picture, pixels, coding.with_alpha);
  if (WebPEncode(&config, &picture) == 0) fail_to_encode(picture.error_code);
  return Buffer::copy_of(Bytes(output.mem, output.size).subspan(riff_header_size));
}

}  // namespace cudakit::webp
