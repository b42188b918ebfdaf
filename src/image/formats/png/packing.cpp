#include "image/formats/png/packing.hpp"

#include <algorithm>

#include "base/byte_order.hpp"

namespace cudakit::png {
namespace {

/// Such rows are the pixels as they stand.
bool is_plain(const Layout& layout) {
  return layout.depth >= 8 && !layout.interlaced;
}

/// Calls visit(packed row, the pixel's index in it, the pixel in the image) for every pixel.
template <class Visit>
void for_each_pixel(const Buffer& packed, const Pixels& pixels, const Layout& layout, Visit visit) {
  for (const Pass& pass : layout.passes()) {
    for (std::size_t y = 0; y < pass.height; ++y) {
      std::uint8_t* row = packed.data() + pass.packed_start + y * pass.row_bytes;
      std::uint8_t* image_row = pixels.row(pass.first_y + y * pass.step_y);
      for (std::size_t x = 0; x < pass.width; ++x) {
        visit(row, x, image_row + (pass.first_x + x * pass.step_x) * pixels.pixel_bytes());
      }
    }
  }
}

/// Within a byte, the first pixel has the top bits.
std::size_t shift_of(std::size_t x, unsigned depth) {
  return 8 - depth - x * depth % 8;
}

}  // namespace

Pixels unpack(Buffer packed, const Layout& layout) {
  const unsigned depth = layout.depth;
  if (depth == 16) swap_bytes(packed.span(), 2);
  if (is_plain(layout)) return {layout.shape, depth, std::move(packed)};
  Pixels pixels = Pixels::allocate(layout.shape, depth);
  const std::size_t size = pixels.pixel_bytes();
  for_each_pixel(packed, pixels, layout,
                 [&](const std::uint8_t* row, std::size_t x, std::uint8_t* pixel) {
                   if (depth >= 8) {
                     std::copy_n(row + x * size, size, pixel);
                   } else {
                     *pixel = static_cast<std::uint8_t>(row[x * depth / 8] >> shift_of(x, depth) &
                                                        pixels.max_sample());
                   }
                 });
  return pixels;
}

Buffer pack(Pixels pixels, const Layout& layout) {
  const unsigned depth = layout.depth;
  if (depth == 16) swap_bytes(pixels.samples.span(), 2);
  if (is_plain(layout)) return std::move(pixels.samples);
  Buffer packed(layout.packed_size());
  std::ranges::fill(packed.span(), 0);
  const std::size_t size = pixels.pixel_bytes();
  for_each_pixel(packed, pixels, layout,
                 [&](std::uint8_t* row, std::size_t x, const std::uint8_t* pixel) {
                   if (depth >= 8) {
                     std::copy_n(pixel, size, row + x * size);
                   } else {
                     row[x * depth / 8] |= static_cast<std::uint8_t>(*pixel << shift_of(x, depth));
                   }
                 });
  return packed;
}

}  // namespace cudakit::png
