#pragma once

#include "core/tone.hpp"

namespace cudakit::pixel {

/// A thread takes this many bytes of a row at once: whole pixels, of any size.
constexpr unsigned chunk_bytes = 24;

/// An image of 8-bit samples in device memory, between a decoder and an encoder. Each row is padded
/// to whole chunks, with bytes that mean nothing.
struct Surface {
  std::uint8_t* samples;
  ImageShape shape;

  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned row_bytes() const {
    return shape.width * shape.channels;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned chunks_in_row() const {
    return (row_bytes() + chunk_bytes - 1) / chunk_bytes;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned chunks() const {
    return chunks_in_row() * shape.height;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE std::size_t size() const {
    return std::size_t{chunks()} * chunk_bytes;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE std::uint8_t* pixel(unsigned x, unsigned y) const {
    return samples + (y * chunks_in_row() * chunk_bytes + x * shape.channels);
  }
};

}  // namespace cudakit::pixel
