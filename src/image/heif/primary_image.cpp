#include "image/heif/primary_image.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "base/errors.hpp"
#include "image/orientation.hpp"

namespace cudakit::heif {
namespace {

/// libheif expands video's range of 16 to 235 only when it converts colours.
bool has_limited_range(const heif_image* image) {
  heif_color_profile_nclx* found = nullptr;
  libheif().heif_image_get_nclx_color_profile(image, &found);
  const Owned<heif_color_profile_nclx> nclx(found, libheif().heif_nclx_color_profile_free);
  return nclx && nclx->full_range_flag == 0;
}

std::vector<unsigned> scale_of(unsigned bits, bool is_limited, unsigned max) {
  std::vector<unsigned> scale(std::size_t{1} << bits);
  const double black = is_limited ? 16 << bits >> 8 : 0;
  const double white = is_limited ? 235 << bits >> 8 : (1 << bits) - 1;
  for (unsigned value = 0; value < scale.size(); ++value) {
    const double share = std::clamp((value - black) / (white - black), 0.0, 1.0);
    scale[value] = static_cast<unsigned>(std::lround(share * max));
  }
  return scale;
}

template <class From, class To>
void copy_row(const std::uint8_t* from, const std::vector<unsigned>& scale, To* to,
              ImageShape shape) {
  const auto* samples = reinterpret_cast<const From*>(from);
  const unsigned* scaled = scale.data();
  const std::size_t mask = scale.size() - 1;
  for (std::size_t x = 0; x < shape.width; ++x)
    to[x * shape.channels] = static_cast<To>(scaled[samples[x] & mask]);
}

template <class To>
void copy_plane(const heif_image* image, heif_channel plane, const Pixels& pixels,
                std::size_t channel) {
  const int bits = libheif().heif_image_get_bits_per_pixel_range(image, plane);
  if (bits < 1 || bits > 16) fail("the file is damaged: it has {} bits a sample", bits);
  const std::vector<unsigned> scale =
      scale_of(bits, plane == heif_channel_Y && has_limited_range(image), pixels.max_sample());
  int stride = 0;
  const std::uint8_t* from = libheif().heif_image_get_plane_readonly(image, plane, &stride);
  const auto copy = bits > 8 ? copy_row<std::uint16_t, To> : copy_row<std::uint8_t, To>;
  for (std::size_t y = 0; y < pixels.shape.height; ++y, from += stride)
    copy(from, scale, reinterpret_cast<To*>(pixels.row(y)) + channel, pixels.shape);
}

}  // namespace

PrimaryImage::PrimaryImage(Bytes file, const Survey& survey)
    : file_(file),
      survey_(survey),
      context_(libheif().heif_context_alloc(), libheif().heif_context_free),
      handle_(nullptr, libheif().heif_image_handle_release) {
  const Library& call = libheif();
  if (!context_) throw std::bad_alloc();
  // So the coded data cannot be much larger than the boxes admit. Codecs pad it to whole blocks.
  constexpr std::uint32_t padding = 256;
  constexpr std::uint32_t longest_side = 1 << 24;
  call.heif_context_set_maximum_image_size_limit(
      context(), static_cast<int>(std::min(survey.longest_side, longest_side) + padding));
  check(call.heif_context_read_from_memory_without_copy(context(), file.data(), file.size(),
                                                        nullptr));
  heif_image_handle* primary = nullptr;
  check(call.heif_context_get_primary_image_handle(context(), &primary));
  handle_.reset(primary);

  const int width = call.heif_image_handle_get_width(primary);
  const int height = call.heif_image_handle_get_height(primary);
  if (width <= 0 || height <= 0) fail("the file is damaged: its image has no size");
  const unsigned alphas = call.heif_image_handle_has_alpha_channel(primary) != 0 ? 1 : 0;
  shape_ = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height),
            (survey.is_grey ? 1 : 3) + alphas};
  depth_ = std::clamp(call.heif_image_handle_get_luma_bits_per_pixel(primary), 8, 16);
}

Pixels PrimaryImage::decode(const ImageJob& job) const {
  const Library& call = libheif();
  call.heif_context_set_max_decoding_threads(
      context(), job.has_cores_to_spare ? static_cast<int>(job.pool.threads()) : 0);
  const Owned<heif_decoding_options> options(call.heif_decoding_options_alloc(),
                                             call.heif_decoding_options_free);
  heif_image* decoded = nullptr;
  const heif_error error = call.heif_decode_image(
      handle(), &decoded, survey_.is_grey ? heif_colorspace_undefined : heif_colorspace_RGB,
      survey_.is_grey ? heif_chroma_undefined : heif_chroma_444, options.get());
  const Owned<const heif_image> image(decoded, call.heif_image_release);
  if (error.code == heif_error_Unsupported_feature && depth_ > 8 && survey_.mirrors.size() == 1)
    return decode_with_own_mirror(job);
  check(error);
  return interleave(decoded);
}

/// libheif 1.15 can mirror only 8 bits. Mirroring is the last step, so it can be done afterwards.
Pixels PrimaryImage::decode_with_own_mirror(const ImageJob& job) const {
  constexpr unsigned left_to_right = 2;
  constexpr unsigned top_to_bottom = 4;
  const Bytes mirror = survey_.mirrors[0];
  const Buffer copy = Buffer::copy_of(file_);
  std::ranges::copy(bytes_of("skip"), copy.data() + (mirror.data() - file_.data()));
  return turned_upright(PrimaryImage(copy.span(), survey_boxes(copy.span())).decode(job),
                        mirror.back() % 2 == 1 ? left_to_right : top_to_bottom);
}

Pixels PrimaryImage::interleave(const heif_image* image) const {
  const Library& call = libheif();
  const auto has = [&](heif_channel plane) {
    return call.heif_image_has_channel(image, plane) != 0;
  };
  std::vector planes{heif_channel_R, heif_channel_G, heif_channel_B};
  if (survey_.is_grey) planes = {has(heif_channel_Y) ? heif_channel_Y : heif_channel_G};
  if (has(heif_channel_Alpha)) planes.push_back(heif_channel_Alpha);
  ImageShape shape{shape_.width, shape_.height, static_cast<unsigned>(planes.size())};
  // Sony's cameras list the rotation before the size, and libheif then reports that unturned.
  if (std::cmp_equal(call.heif_image_get_width(image, planes[0]), shape.height))
    std::swap(shape.width, shape.height);
  for (const heif_channel plane : planes) {
    const int width = call.heif_image_get_width(image, plane);
    const int height = call.heif_image_get_height(image, plane);
    if (std::cmp_not_equal(width, shape.width) || std::cmp_not_equal(height, shape.height)) {
      fail("the file is damaged: its header says {}x{}, but its {} {}x{}", shape_.width,
           shape_.height, plane == heif_channel_Alpha ? "alpha is" : "pixels are", width, height);
    }
  }
  Pixels pixels = Pixels::allocate(shape, depth_ > 8 ? 16 : 8);
  const auto copy = depth_ > 8 ? copy_plane<std::uint16_t> : copy_plane<std::uint8_t>;
  for (std::size_t channel = 0; channel < planes.size(); ++channel)
    copy(image, planes[channel], pixels, channel);
  if (has(heif_channel_Alpha) && call.heif_image_handle_is_premultiplied_alpha(handle()) != 0)
    pixels.unmultiply();
  return pixels;
}

}  // namespace cudakit::heif
