// What every pixel stage shares. A stage makes one tile of its result at a time, and is written
// once against a team: a thread block of any size, or one core, whose loops become SIMD. Its
// arithmetic is float, in a fixed order and with no fused multiply-add, so every team gives the
// same pixels. A stage is a struct with:
//
//   name, works_in_place
//   Settings       numbers that the host works out for each image
//   Memory<Team>   the tile's `width` and `height`, and the arrays that the team shares
//   run(team, memory, task, tile)
//   plan(edit, step), check(edit, in, out)   on the host, in src/image/pixels/stages
#pragma once

#include <string>

#include "core/tone.hpp"

namespace cudakit::kernels {
struct ToneEffect;
}

namespace cudakit {
struct Edit;
struct Pixels;
struct Step;
}  // namespace cudakit

namespace cudakit::pixel {

/// An image in host or device memory. Samples of over 8 bits take two bytes, in the host's order.
struct View {
  std::uint8_t* samples;
  std::size_t pitch;
  ImageShape shape;
  unsigned depth;

  template <class Sample>
  [[nodiscard]] CUDAKIT_HOST_DEVICE Sample* row(std::ptrdiff_t y) const {
    return reinterpret_cast<Sample*>(samples + y * static_cast<std::ptrdiff_t>(pitch));
  }
  /// The same image, counted from another pixel.
  [[nodiscard]] CUDAKIT_HOST_DEVICE View from(unsigned x, unsigned y) const {
    return {samples + y * pitch + std::size_t{x} * pixel_bytes(), pitch, shape, depth};
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned pixel_bytes() const {
    return shape.channels * (depth > 8 ? 2 : 1);
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned max_sample() const { return (1U << depth) - 1; }
};

/// One stage's work on one image.
struct Task {
  static constexpr unsigned most_tables = 4;

  View in;
  View out;
  const void* tables[most_tables];
  std::uint32_t settings_words[12];
  kernels::ToneEffect* effect;  ///< The stage adds to it.

  template <class Settings>
  [[nodiscard]] CUDAKIT_HOST_DEVICE Settings settings() const {
    static_assert(sizeof(Settings) <= sizeof settings_words);
    Settings copy;
    memcpy(&copy, settings_words, sizeof copy);
    return copy;
  }
  template <class T>
  [[nodiscard]] CUDAKIT_HOST_DEVICE const T* table(unsigned number) const {
    return static_cast<const T*>(tables[number]);
  }
};

/// A rectangle of a stage's result.
struct Tile {
  unsigned x;
  unsigned y;
  int width;
  int height;
};

/// Cuts a result into tiles, which are numbered row by row.
struct Tiling {
  unsigned width;
  unsigned height;

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned across(ImageShape shape) const {
    return (shape.width + width - 1) / width;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned count(ImageShape shape) const {
    return across(shape) * ((shape.height + height - 1) / height);
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE Tile tile(ImageShape shape, unsigned number) const {
    const unsigned x = number % across(shape) * width;
    const unsigned y = number / across(shape) * height;
    return {x, y, static_cast<int>(lesser(width, shape.width - x)),
            static_cast<int>(lesser(height, shape.height - y))};
  }
};

/// The terms of a sum, from `first` up to `end`.
struct Terms {
  int first;
  int end;
};

/// What a step of `tally` returns for a pixel that changed, plus 1 for each sample that clipped.
constexpr unsigned changed_mark = 1 << 16;

/// Calls work(sample, channels), with a value of the sample's type and a compile-time constant.
template <class Work>
CUDAKIT_HOST_DEVICE void with_format(const View& view, const Work& work) {
  with_channels(view.shape.channels, [&](auto channels) {
    view.depth > 8 ? work(std::uint16_t{}, channels) : work(std::uint8_t{}, channels);
  });
}

template <class T>
CUDAKIT_HOST_DEVICE T at_least(T value, T least) {
  return value > least ? value : least;
}

template <class T>
CUDAKIT_HOST_DEVICE T at_most(T value, T most) {
  return value < most ? value : most;
}

/// Rounds to the nearest sample that is in range.
CUDAKIT_HOST_DEVICE inline int to_sample(float value, float max) {
  return static_cast<int>(at_most(at_least(value + 0.5F, 0.0F), max));
}

}  // namespace cudakit::pixel
