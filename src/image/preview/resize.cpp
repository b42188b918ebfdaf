#include "image/preview/resize.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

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
/// the far edges is left out. Each loop but the one that picks the squares is a plain run of sums,
/// which the compiler turns into SIMD.
template <unsigned Channels>
Pixels averaged(const Pixels& image, unsigned side) {
  Pixels smaller =
      Pixels::allocate({image.shape.width / side, image.shape.height / side, Channels}, 8);
  const std::size_t step = std::size_t{side} * Channels;
  const float share = 1.0F / static_cast<float>(side * side);
  std::vector<std::uint16_t> columns(smaller.shape.width * step);
  std::vector<std::uint16_t> squares(columns.size() - step + Channels);  // One at every pixel.
  std::vector<std::uint16_t> picked(smaller.row_bytes());
  const auto add = [](std::vector<std::uint16_t>& sums, const auto* terms) {
    std::transform(sums.begin(), sums.end(), terms, sums.begin(), std::plus<std::uint16_t>());
  };
  for (std::size_t y = 0; y < smaller.shape.height; ++y) {
    std::copy_n(image.row(y * side), columns.size(), columns.begin());
    for (unsigned k = 1; k < side; ++k) add(columns, image.row(y * side + k));
    std::copy_n(columns.begin(), squares.size(), squares.begin());
    for (std::size_t k = 1; k < side; ++k) add(squares, &columns[k * Channels]);
    for (std::size_t x = 0; x < smaller.shape.width; ++x)
      std::memcpy(&picked[x * Channels], &squares[x * step], Channels * sizeof picked[0]);
    std::ranges::transform(picked, smaller.row(y), [=](float sum) {
      return static_cast<std::uint8_t>(pixel::to_sample(sum * share, 255));
    });
  }
  return smaller;
}

/// Averaging is far quicker than the filter, so it does as much of the shrinking as it can. Nothing
/// if it can do none.
std::optional<Pixels> averaged_towards(const Pixels& image, Size size) {
  constexpr int longest_side = 16;  // Of a square whose sum fits 16 bits.
  const Size own = size_of(image);
  const int side = std::min({own.width / size.width, own.height / size.height, longest_side});
  if (side < 2 || image.depth != 8 || has_alpha(image.shape.channels)) return std::nullopt;
  return image.shape.channels == 1 ? averaged<1>(image, side) : averaged<3>(image, side);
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
  const Size own = size_of(image);
  const Size wanted = fitted(own, largest_frame(own, pairs));
  if (std::optional<Pixels> smaller = averaged_towards(image, wanted))
    return reduced(std::move(*smaller), pairs);
  return own.width < 2 * wanted.width && own.height < 2 * wanted.height ? std::move(image)
                                                                        : shrunk(image, wanted);
}

Pixels resized(const Pixels& image, Size size) {
  const Size own = size_of(image);
  if (own.width < size.width || own.height < size.height)
    return shrunk(enlarged(image, size), size);
  const std::optional<Pixels> smaller = averaged_towards(image, size);
  return shrunk(smaller ? *smaller : image, size);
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

}  // namespace cudakit::sheet
