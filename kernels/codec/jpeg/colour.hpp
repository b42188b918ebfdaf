// Between the planes and RGB, a square of four pixels at a time, rounded as libjpeg-turbo rounds.
// `Across` and `Down` are how many pixels share a chroma sample: 1 or 2.
#pragma once

#include "codec/jpeg/wave.hpp"

namespace cudakit::jpeg {

constexpr int middle_sample = 128;

CUDAKIT_HOST_DEVICE inline int clamp_sample(int value) {
  return value < 0 ? 0 : (value > 255 ? 255 : value);
}

template <unsigned Channels, unsigned Across, unsigned Down>
struct Sampling {};

/// Calls `work` with the image's Sampling.
template <class Work>
CUDAKIT_HOST_DEVICE void with_sampling(const ImageTask& task, const Work& work) {
  const Component& luma = task.components[0];
  const Component& chroma = task.components[1];
  if (task.component_count == 1) return work(Sampling<1, 1, 1>{});
  if (luma.across == chroma.across)
    return luma.down == chroma.down ? work(Sampling<3, 1, 1>{}) : work(Sampling<3, 1, 2>{});
  return luma.down == chroma.down ? work(Sampling<3, 2, 1>{}) : work(Sampling<3, 2, 2>{});
}

/// One channel of the square, by row and column.
struct Square {
  int at[2][2];
};

/// What the squares need of a Component.
struct Plane {
  const std::uint8_t* samples;
  unsigned pitch;
  unsigned width;
  unsigned height;

  CUDAKIT_HOST_DEVICE static Plane of(const Component& component) {
    return {component.plane, component.pitch, component.width, component.height};
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE int at(unsigned row, unsigned column) const {
    return samples[row * pitch + column];
  }
};

/// The square whose top left pixel is (x, y), both even. A subsampled value is three parts of the
/// nearest sample and one of the next, in each direction; at an edge, the nearest is the next too.
template <unsigned Across, unsigned Down>
CUDAKIT_HOST_DEVICE Square upsample(const Plane& plane, unsigned x, unsigned y) {
  const unsigned column = x / Across;
  const unsigned row = y / Down;
  Square square{};
  if (Across == 2 && plane.width <= 2) {  // Too narrow for libjpeg-turbo to interpolate.
    for (unsigned dy = 0; dy < 2; ++dy)
      square.at[dy][0] = square.at[dy][1] = plane.at(row + dy / Down, column);
    return square;
  }
  const unsigned rows[] = {greater(row, 1) - 1, lesser(row + 1, plane.height - 1)};
  const unsigned columns[] = {greater(column, 1) - 1, lesser(column + 1, plane.width - 1)};
  CUDAKIT_UNROLL
  for (unsigned dy = 0; dy < 2; ++dy) {
    const auto blended = [&](unsigned at) {
      return Down == 1 ? plane.at(row + dy, at) : 3 * plane.at(row, at) + plane.at(rows[dy], at);
    };
    CUDAKIT_UNROLL
    for (unsigned dx = 0; dx < 2; ++dx) {
      const int sum =
          Across == 1 ? blended(column + dx) : 3 * blended(column) + blended(columns[dx]);
      // The rounding alternates, so that it has no bias.
      const auto turn = static_cast<int>(Across == 2 ? dx : dy);
      constexpr unsigned shared = Across * Down;
      square.at[dy][dx] =
          shared == 1 ? sum : (shared == 2 ? (sum + 1 + turn) >> 2 : (sum + 8 - turn) >> 4);
    }
  }
  return square;
}

template <unsigned Channels, unsigned Across, unsigned Down>
CUDAKIT_HOST_DEVICE void upsample_all(const Plane* planes, unsigned x, unsigned y,
                                      Square* squares) {
  squares[0] = upsample<1, 1>(planes[0], x, y);
  CUDAKIT_UNROLL
  for (unsigned c = 1; c < Channels; ++c) squares[c] = upsample<Across, Down>(planes[c], x, y);
}

/// The sample at (dx, dy) of those that the square is reduced to. `x` is the square's.
template <unsigned Across, unsigned Down>
CUDAKIT_HOST_DEVICE int downsample(const Square& square, unsigned x, unsigned dx, unsigned dy) {
  const auto turn = static_cast<int>(x / 2 % 2);
  const auto& at = square.at;
  if (Across == 2 && Down == 2) return (at[0][0] + at[0][1] + at[1][0] + at[1][1] + 1 + turn) >> 2;
  if (Across == 2) return (at[dy][0] + at[dy][1] + turn) >> 1;
  return Down == 2 ? (at[0][dx] + at[1][dx] + 1) >> 1 : at[dy][dx];
}

// JFIF's conversions, in 16 bits of fraction.

struct Colour {
  int of[3];
};

CUDAKIT_HOST_DEVICE inline Colour to_rgb(int luma, int blue_difference, int red_difference) {
  const int base = luma * 65536 + 32768;
  const int blue = blue_difference - middle_sample;
  const int red = red_difference - middle_sample;
  return {{clamp_sample((base + 91881 * red) >> 16),
           clamp_sample((base - 22554 * blue - 46802 * red) >> 16),
           clamp_sample((base + 116130 * blue) >> 16)}};
}

/// The grey or the RGB of pixel `k` of the four.
template <unsigned Channels>
CUDAKIT_HOST_DEVICE Colour colour_in(const Square* squares, unsigned k) {
  const auto sample = [&](unsigned c) { return squares[c % Channels].at[k / 2][k % 2]; };
  return Channels == 1 ? Colour{{sample(0), 0, 0}} : to_rgb(sample(0), sample(1), sample(2));
}

CUDAKIT_HOST_DEVICE inline Colour to_ycbcr(const Colour& rgb) {
  constexpr int middle =
      middle_sample * 65536 + 32767;  // Just under a half, so that 255 is the most.
  const int red = rgb.of[0];
  const int green = rgb.of[1];
  const int blue = rgb.of[2];
  return {{(19595 * red + 38470 * green + 7471 * blue + 32768) >> 16,
           (32768 * blue - 11059 * red - 21709 * green + middle) >> 16,
           (32768 * red - 27439 * green - 5329 * blue + middle) >> 16}};
}

}  // namespace cudakit::jpeg
