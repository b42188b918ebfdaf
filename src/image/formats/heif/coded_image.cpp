#include "image/formats/heif/coded_image.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "base/byte_order.hpp"
#include "base/errors.hpp"

namespace cudakit::heif {
namespace {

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
void copy_rows(const std::uint8_t* from, int stride, int bits, bool is_limited,
               const Pixels& pixels, std::size_t channel) {
  const std::vector<unsigned> scale = scale_of(bits, is_limited, pixels.max_sample());
  const auto copy = bits > 8 ? copy_row<std::uint16_t, To> : copy_row<std::uint8_t, To>;
  for (std::size_t y = 0; y < pixels.shape.height; ++y, from += stride)
    copy(from, scale, reinterpret_cast<To*>(pixels.row(y)) + channel, pixels.shape);
}

void copy_plane(const heif_image* image, heif_channel plane, bool is_limited, const Pixels& pixels,
                std::size_t channel) {
  const Library& call = libheif();
  const int width = call.heif_image_get_width(image, plane);
  const int height = call.heif_image_get_height(image, plane);
  if (std::cmp_not_equal(width, pixels.shape.width) ||
      std::cmp_not_equal(height, pixels.shape.height)) {
    fail("the file is damaged: its header says {}x{}, but its pixels are {}x{}", pixels.shape.width,
         pixels.shape.height, width, height);
  }
  const int bits = call.heif_image_get_bits_per_pixel_range(image, plane);
  if (bits < 1 || bits > 16) fail("the file is damaged: it has {} bits a sample", bits);
  int stride = 0;
  const std::uint8_t* from = call.heif_image_get_plane_readonly(image, plane, &stride);
  (pixels.depth > 8 ? copy_rows<std::uint16_t>
                    : copy_rows<std::uint8_t>)(from, stride, bits, is_limited, pixels, channel);
}

bool is_grey(const Container& container, ItemId coded) {
  if (const auto hevc = container.property(coded, "hvcC"); hevc && hevc->size() > 16)
    return ((*hevc)[16] & 3) == 0;
  const auto av1 = container.property(coded, "av1C");
  return av1 && av1->size() > 2 && ((*av1)[2] & 0x10) != 0;
}

int threads_for(const ImageJob& job) {
  return job.has_cores_to_spare ? static_cast<int>(job.pool.threads()) : 0;
}

bool reaches_an_end(const Pixels& pixels) {
  for (std::size_t i = 0; i < pixels.count(); ++i) {
    if (pixels.sample(i) == 0 || pixels.sample(i) == pixels.max_sample()) return true;
  }
  return false;
}

}  // namespace

CodedImage::CodedImage(const Container& container, ItemId item)
    : container_(container),
      item_(item),
      file_(container.with_only(item)),
      context_(libheif().heif_context_alloc(), libheif().heif_context_free),
      handle_(nullptr, libheif().heif_image_handle_release) {
  const Library& call = libheif();
  if (!context_) throw std::bad_alloc();
  const ItemId coded = container.first_coded(item);
  require_decoder(container.items().at(coded).type);
  // So the coded data cannot be much larger than the boxes admit. Codecs pad it to whole blocks.
  constexpr std::uint32_t padding = 256;
  std::uint32_t longest_side = 0;
  for (const ImageShape size : container.sizes())
    longest_side = std::max({longest_side, size.width, size.height});
  call.heif_context_set_maximum_image_size_limit(
      context_.get(), static_cast<int>(std::min(longest_side, 1U << 24) + padding));
  check(call.heif_context_read_from_memory_without_copy(context_.get(), file_.data(), file_.size(),
                                                        nullptr));
  heif_image_handle* primary = nullptr;
  check(call.heif_context_get_primary_image_handle(context_.get(), &primary));
  handle_.reset(primary);

  const int width = call.heif_image_handle_get_width(primary);
  const int height = call.heif_image_handle_get_height(primary);
  if (width <= 0 || height <= 0) fail("the file is damaged: its image has no size");
  shape_ = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height),
            is_grey(container, coded) ? 1U : 3U};
  depth_ = std::clamp(call.heif_image_handle_get_luma_bits_per_pixel(primary), 8, 16);
}

std::string CodedImage::exif() const {
  const Library& call = libheif();
  heif_item_id id = 0;
  if (call.heif_image_handle_get_list_of_metadata_block_IDs(handle_.get(), "Exif", &id, 1) == 0)
    return "";
  std::string block(call.heif_image_handle_get_metadata_size(handle_.get(), id), '\0');
  if (!block.empty()) check(call.heif_image_handle_get_metadata(handle_.get(), id, block.data()));
  return block;
}

std::optional<ColourSpace> CodedImage::colour_space() const {
  for (const ItemId item : {item_, container_.first_coded(item_)}) {
    if (const auto codes = container_.property(item, "colr", "nclx"); codes && codes->size() > 10)
      return {{read_big(*codes, 4, 2), read_big(*codes, 6, 2), ((*codes)[10] & 0x80) != 0}};
  }
  return std::nullopt;
}

bool CodedImage::has_full_range(const heif_image* decoded) const {
  if (const auto boxed = colour_space()) return boxed->is_full_range;
  // Joining tiles loses what their streams say.
  if (const ItemId coded = container_.first_coded(item_); coded != item_) {
    const CodedImage tile(container_, coded);
    return tile.has_full_range(tile.planes(false, 0).get());
  }
  heif_color_profile_nclx* found = nullptr;
  libheif().heif_image_get_nclx_color_profile(decoded, &found);
  const Owned<heif_color_profile_nclx> codes(found, libheif().heif_nclx_color_profile_free);
  return !codes || codes->full_range_flag != 0;
}

Owned<const heif_image> CodedImage::planes(bool as_rgb, int threads) const {
  const Library& call = libheif();
  call.heif_context_set_max_decoding_threads(context_.get(), threads);
  heif_image* decoded = nullptr;
  const heif_error error = call.heif_decode_image(
      handle_.get(), &decoded, as_rgb ? heif_colorspace_RGB : heif_colorspace_undefined,
      as_rgb ? heif_chroma_444 : heif_chroma_undefined, nullptr);
  Owned<const heif_image> image(decoded, call.heif_image_release);
  check(error);
  return image;
}

Pixels CodedImage::decode(unsigned depth, const ImageJob& job) const {
  if (shape_.channels == 1) return decode_grey(depth, job, false);
  const Owned<const heif_image> image = planes(true, threads_for(job));
  Pixels pixels = Pixels::allocate(shape_, depth);
  std::size_t channel = 0;
  for (const heif_channel plane : {heif_channel_R, heif_channel_G, heif_channel_B})
    copy_plane(image.get(), plane, false, pixels, channel++);
  return pixels;
}

Pixels CodedImage::decode_alpha(unsigned depth, const ImageJob& job) const {
  return decode_grey(depth, job, true);
}

// libheif expands video's range of 16 to 235 only when it converts colours.
Pixels CodedImage::decode_grey(unsigned depth, const ImageJob& job, bool is_alpha) const {
  const Owned<const heif_image> image = planes(false, threads_for(job));
  // It joins tiles in RGB.
  const bool has_luma = libheif().heif_image_has_channel(image.get(), heif_channel_Y) != 0;
  const heif_channel plane = has_luma ? heif_channel_Y : heif_channel_G;
  Pixels pixels = Pixels::allocate({shape_.width, shape_.height, 1}, depth);
  copy_plane(image.get(), plane, false, pixels, 0);
  if ((!has_luma && shape_.channels > 1) || has_full_range(image.get())) return pixels;
  // An HEVC stream that gives no range counts as limited, yet encoders fill alpha's whole range.
  const bool may_give_none = container_.property(container_.first_coded(item_), "hvcC").has_value();
  if (!is_alpha || !may_give_none || !reaches_an_end(pixels))
    copy_plane(image.get(), plane, true, pixels, 0);
  return pixels;
}

}  // namespace cudakit::heif
