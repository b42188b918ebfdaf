#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/buffer.hpp"
#include "pixel/tile.hpp"

namespace cudakit {

inline std::uint64_t area_of(ImageShape shape) {
  return std::uint64_t{shape.width} * shape.height;
}

template <class T>
double luma_of(const std::array<T, 3>& colour) {
  return 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2];
}

/// A colour sample that was multiplied by its alpha, as it was before.
inline unsigned unmultiplied(unsigned colour, unsigned alpha, unsigned max) {
  return alpha == 0 ? 0 : std::min(max, (colour * max + alpha / 2) / alpha);
}

/// A decoded image. Samples of up to 8 bits take a byte each, deeper ones two, in the host's order.
struct Pixels {
  ImageShape shape{};
  unsigned depth = 8;
  Buffer samples{};

  static Pixels allocate(ImageShape shape, unsigned depth) {
    Pixels pixels{shape, depth};
    pixels.samples = Buffer(pixels.row_bytes() * shape.height);
    return pixels;
  }

  [[nodiscard]] Pixels copy() const {
    return {shape, depth, Buffer::copy_of({row(0), count() * pixel_bytes()})};
  }
  [[nodiscard]] pixel::View view() const { return {row(0), row_bytes(), shape, depth}; }

  [[nodiscard]] std::size_t sample_bytes() const { return depth > 8 ? 2 : 1; }
  [[nodiscard]] std::size_t pixel_bytes() const { return sample_bytes() * shape.channels; }
  [[nodiscard]] std::size_t row_bytes() const { return pixel_bytes() * shape.width; }
  [[nodiscard]] std::uint64_t count() const { return area_of(shape); }
  [[nodiscard]] std::uint8_t* row(std::size_t y) const { return samples.data() + y * row_bytes(); }

  [[nodiscard]] unsigned max_sample() const { return (1U << depth) - 1; }
  [[nodiscard]] unsigned sample(std::size_t index) const {
    return depth > 8 ? samples.as<std::uint16_t>()[index] : samples.data()[index];
  }
  [[nodiscard]] unsigned at(std::size_t x, std::size_t y, unsigned channel) const {
    return sample((y * shape.width + x) * shape.channels + channel);
  }
  [[nodiscard]] bool is_hidden(std::size_t x, std::size_t y) const {
    return has_alpha(shape.channels) && at(x, y, shape.channels - 1) == 0;
  }
  /// Red, green and blue, which in a grey image are alike.
  [[nodiscard]] std::array<unsigned, 3> colour(std::size_t x, std::size_t y) const {
    const unsigned step = shape.channels >= 3 ? 1 : 0;
    return {at(x, y, 0), at(x, y, step), at(x, y, 2 * step)};
  }
  /// Calls work(image), where that has is_hidden() and colour(). For 8-bit RGB they are far
  /// quicker.
  template <class Work>
  void with_colours(const Work& work) const {
    struct PlainRgb {
      const std::uint8_t* samples;
      std::size_t width;

      static bool is_hidden(std::size_t /*x*/, std::size_t /*y*/) { return false; }
      [[nodiscard]] std::array<unsigned, 3> colour(std::size_t x, std::size_t y) const {
        const std::uint8_t* const pixel = samples + 3 * (y * width + x);
        return {pixel[0], pixel[1], pixel[2]};
      }
    };
    depth <= 8 && shape.channels == 3 ? work(PlainRgb{samples.data(), shape.width}) : work(*this);
  }
  void set_sample(std::size_t index, unsigned value) const {
    if (depth > 8) {
      samples.as<std::uint16_t>()[index] = static_cast<std::uint16_t>(value);
    } else {
      samples.data()[index] = static_cast<std::uint8_t>(value);
    }
  }

  [[nodiscard]] bool is_opaque() const;
  [[nodiscard]] Pixels without_alpha() const;
  /// From premultiplied alpha to straight.
  void unmultiply() const;
  /// Scaled from any depth.
  [[nodiscard]] Pixels with_8_bits() const;
};

}  // namespace cudakit
