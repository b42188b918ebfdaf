// The piece of a row of pixels that a thread takes at once.
#pragma once

#include "pixel/surface.hpp"
#include "pixel/tone_table.hpp"

namespace cudakit::pixel {

CUDAKIT_HOST_DEVICE inline int byte_of(std::uint64_t word, unsigned index) {
  return static_cast<int>(word >> 8 * index & 0xff);
}

/// Bytes stay packed, so that a chunk is three loads and stays in registers.
struct RowChunk {
  static constexpr unsigned size = chunk_bytes / 8;
  std::uint64_t words[size];

  [[nodiscard]] CUDAKIT_HOST_DEVICE int operator[](unsigned index) const {
    return byte_of(words[index / 8], index % 8);
  }
  CUDAKIT_HOST_DEVICE void put(unsigned index, unsigned byte) {
    words[index / 8] |= std::uint64_t{byte & 0xff} << index % 8 * 8;
  }
};

/// Samples of 16 bits are big-endian. Only the first `valid` bytes are in the image.
template <class Sample>
CUDAKIT_HOST_DEVICE RowChunk toned(const RowChunk& raw, unsigned channels, unsigned valid,
                                   const kernels::ImageTone& tone, kernels::ToneEffect& effect) {
  constexpr unsigned size = sizeof(Sample);
  RowChunk result{};
  CUDAKIT_UNROLL
  for (unsigned i = 0; i < chunk_bytes; i += size) {
    auto sample = static_cast<unsigned>(size == 1 ? raw[i] : raw[i] << 8 | raw[i + size - 1]);
    if (!is_alpha(i / size, channels)) sample = tone.apply<Sample>(sample, i < valid, effect);
    if (size == 2) result.put(i, sample >> 8);
    result.put(i + size - 1, sample);
  }
  return result;
}

}  // namespace cudakit::pixel
