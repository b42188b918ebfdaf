#pragma once

#include <cstdint>

#include "base/buffer.hpp"
#include "core/tone.hpp"

namespace cudakit {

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

  [[nodiscard]] std::size_t sample_bytes() const { return depth > 8 ? 2 : 1; }
  [[nodiscard]] std::size_t pixel_bytes() const { return sample_bytes() * shape.channels; }
  [[nodiscard]] std::size_t row_bytes() const { return pixel_bytes() * shape.width; }
  [[nodiscard]] std::uint64_t count() const { return std::uint64_t{shape.width} * shape.height; }
  [[nodiscard]] std::uint8_t* row(std::size_t y) const { return samples.data() + y * row_bytes(); }
};

}  // namespace cudakit
