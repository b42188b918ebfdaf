#include "image/preview/resize.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/cpu_backend.hpp"
#include "image/pixels/edit.hpp"
#include "image/preview/layout.hpp"

namespace cudakit::sheet {
namespace {

Pixels shrunk(const Pixels& image, Size size) {
  ThreadPool alone(1);
  cpu::CpuBackend backend(alone);
  Report unused;
  const ImageShape shape{static_cast<unsigned>(size.width), static_cast<unsigned>(size.height),
                         image.shape.channels};
  return edited_copy({.resized = shape}, image, {backend, alone, unused});
}

/// Repeats whole pixels, until the image is at least that size.
Pixels enlarged(const Pixels& image, Size size) {
  const auto across = static_cast<unsigned>(divide_up(size.width, image.shape.width));
  const auto down = static_cast<unsigned>(divide_up(size.height, image.shape.height));
  Pixels larger = Pixels::allocate(
      {image.shape.width * across, image.shape.height * down, image.shape.channels}, image.depth);
  const std::size_t bytes = image.pixel_bytes();
  for (std::size_t y = 0; y < larger.shape.height; ++y) {
    for (std::size_t x = 0; x < larger.shape.width; ++x)
      std::copy_n(image.row(y / down) + x / across * bytes, bytes, larger.row(y) + x * bytes);
  }
  return larger;
}

/// The mean of each square of pixels, in an image of 8 bits with no alpha. Less than a square at
/// the far edges is left out.
template <unsigned Channels>
Pixels averaged(const Pixels& image, unsigned side) {
  Pixels smaller =
      Pixels::allocate({image.shape.width / side, image.shape.height / side, Channels}, 8);
  const std::size_t length = image.row_bytes();
  const float share = 1.0F / static_cast<float>(side * side);
  std::vector<std::uint16_t> columns(length);
  for (std::size_t y = 0; y < smaller.shape.height; ++y) {
    std::ranges::fill(columns, 0);
    for (unsigned k = 0; k < side; ++k) {
      const std::uint8_t* row = image.row(y * side + k);
      std::transform(row, row + length, columns.begin(), columns.begin(),
                     std::plus<std::uint16_t>());
    }
    const std::uint16_t* column = columns.data();
    for (std::uint8_t *to = smaller.row(y), *end = smaller.row(y + 1); to != end; to += Channels) {
      std::array<unsigned, Channels> sums{};
      for (unsigned k = 0; k < side; ++k) {
        for (unsigned& sum : sums) sum += *column++;
      }
      for (unsigned c = 0; c < Channels; ++c)
        to[c] =
            static_cast<std::uint8_t>(pixel::to_sample(static_cast<float>(sums[c]) * share, 255));
    }
  }
  return smaller;
}

Pixels as_rgb(Pixels image) {
  constexpr std::size_t square = 12;
  if (image.depth == 8 && image.shape.channels == 3) return image;
  Pixels rgb = allocate(size_of(image), 3);
  const double max = image.max_sample();
  for (std::size_t y = 0; y < rgb.shape.height; ++y) {
    for (std::size_t x = 0; x < rgb.shape.width; ++x) {
      const double behind = (x / square + y / square) % 2 == 0 ? 0xf4 : 0xdc;
      const double opacity =
          has_alpha(image.shape.channels) ? image.at(x, y, image.shape.channels - 1) / max : 1;
      for (unsigned c = 0; c < 3; ++c)
        rgb.row(y)[3 * x + c] = static_cast<std::uint8_t>(
            std::lround(std::lerp(behind, image.colour(x, y)[c] * 255 / max, opacity)));
    }
  }
  return rgb;
}

}  // namespace

Size fitted(Size shape, Size room) {
  const double scale = std::min(1.0 * room.width / shape.width, 1.0 * room.height / shape.height);
  const auto scaled = [&](int length) {
    return std::max(1, static_cast<int>(std::lround(length * scale)));
  };
  return {scaled(shape.width), scaled(shape.height)};
}

Pixels reduced(Pixels image, std::size_t pairs) {
  constexpr int longest_side = 256;  // Of a square whose columns' sums fit 16 bits.
  const Size shape = size_of(image);
  const Size wanted = fitted(shape, largest_frame(shape, pairs));
  const int side = std::min(shape.width / wanted.width, shape.height / wanted.height);
  if (wanted.width >= shape.width && wanted.height >= shape.height) return image;
  if (image.depth != 8 || has_alpha(image.shape.channels) || side > longest_side)
    return shrunk(image, wanted);
  if (side < 2) return image;
  return image.shape.channels == 1 ? averaged<1>(image, side) : averaged<3>(image, side);
}

Pixels resized(const Pixels& image, Size size) {
  const Size own = size_of(image);
  const bool is_small = own.width < size.width || own.height < size.height;
  return as_rgb(is_small ? shrunk(enlarged(image, size), size) : shrunk(image, size));
}

}  // namespace cudakit::sheet
