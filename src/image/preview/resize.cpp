#include "image/preview/resize.hpp"

#include "image/preview/layout.hpp"

#include <stb/stb_image_resize.h>

#include <algorithm>
#include <cmath>
#include <new>

namespace cudakit::sheet {
namespace {

/// A stretch of a row or a column.
struct Span {
  std::size_t first;
  std::size_t end;
};

Span span_under(std::size_t index, std::size_t count, std::size_t source_count) {
  const std::size_t first = index * source_count / count;
  return {first, std::max(first + 1, (index + 1) * source_count / count)};
}

/// A length of 1 to 4 times `wanted`. stb aborts on some enlargements, and counts bytes in an int,
/// so it is only ever asked to shrink a little.
int staging_length(int length, int wanted) {
  if (length < wanted) return length * ((2 * wanted - 1) / length + 1);
  return length / std::max(1, length / (2 * wanted));
}

Size staging_size(Size size, Size wanted) {
  return {staging_length(size.width, wanted.width), staging_length(size.height, wanted.height)};
}

double chequer(std::size_t x, std::size_t y) {
  constexpr std::size_t square = 12;
  return (x / square + y / square) % 2 == 0 ? 0xf4 : 0xdc;
}

/// Red, green and blue times alpha, then alpha: hidden colours must not bleed into what shows.
std::array<double, 4> mean_of(const Pixels& image, Span across, Span down) {
  const unsigned channels = image.shape.channels;
  const unsigned colour_step = colour_channels(channels) == 3 ? 1 : 0;
  std::array<double, 4> sums{};
  for (std::size_t y = down.first; y < down.end; ++y) {
    for (std::size_t x = across.first; x < across.end; ++x) {
      const std::size_t at = (y * image.shape.width + x) * channels;
      const double alpha =
          has_alpha(channels) ? image.sample(at + channels - 1) : image.max_sample();
      for (unsigned c = 0; c < 3; ++c) sums[c] += alpha * image.sample(at + c * colour_step);
      sums[3] += alpha * image.max_sample();
    }
  }
  const auto count = static_cast<double>((across.end - across.first) * (down.end - down.first));
  const double scale = 1 / (count * image.max_sample() * image.max_sample());
  for (double& sum : sums) sum *= scale;
  return sums;
}

/// Averages or repeats whole pixels, over a chequerboard that will be regular at `final_size`.
Pixels staged(const Pixels& image, Size final_size) {
  Pixels stage = allocate(staging_size(size_of(image), final_size), 3);
  const auto [width, height, channels] = stage.shape;
  for (std::size_t y = 0; y < height; ++y) {
    const Span down = span_under(y, height, image.shape.height);
    for (std::size_t x = 0; x < width; ++x) {
      const auto mean = mean_of(image, span_under(x, width, image.shape.width), down);
      const double behind =
          (1 - mean[3]) * chequer(x * final_size.width / width, y * final_size.height / height);
      for (std::size_t c = 0; c < channels; ++c) {
        stage.row(y)[x * channels + c] =
            static_cast<std::uint8_t>(std::lround(255 * mean[c] + behind));
      }
    }
  }
  return stage;
}

Pixels shrunk(const Pixels& image, Size size) {
  const Size from = size_of(image);
  if (from == size) return {image.shape, image.depth, Buffer::copy_of(image.samples.span())};
  Pixels result = allocate(size, 3);
  // Not in linear light, so that the picture keeps the brightness that is written under it.
  const int done = stbir_resize_uint8_generic(
      image.row(0), from.width, from.height, 0, result.row(0), size.width, size.height, 0, 3,
      STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP, STBIR_FILTER_CATMULLROM,
      STBIR_COLORSPACE_LINEAR, nullptr);
  if (done == 0) throw std::bad_alloc();
  return result;
}

}  // namespace

Size fitted(Size shape, Size room) {
  const double scale = std::min(1.0 * room.width / shape.width, 1.0 * room.height / shape.height);
  const auto scaled = [&](int length) {
    return std::max(1, static_cast<int>(std::lround(length * scale)));
  };
  return {scaled(shape.width), scaled(shape.height)};
}

Pixels resized(const Pixels& image, Size size) {
  const bool ready = image.depth == 8 && image.shape.channels == 3 &&
                     staging_size(size_of(image), size) == size_of(image);
  return ready ? shrunk(image, size) : shrunk(staged(image, size), size);
}

Pixels thumbnail_of(const Pixels& image, std::size_t pairs) {
  const Size shape = size_of(image);
  return resized(image, fitted(shape, largest_frame(shape, pairs)));
}

}  // namespace cudakit::sheet
