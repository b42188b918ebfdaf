// Where a wave's records and buffers lie in one block of device memory.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/png/wave.hpp"

namespace cudakit::png {

/// An image of 8 or 16 bits, not interlaced, for the GPU to encode.
struct Work {
  ImageShape shape{};
  unsigned depth = 8;
  Entry entry = Entry::stream;
  std::size_t stream_size = 0;
  const ToneTable* table = nullptr;  ///< Not for Entry::pixels, which are brightened already.
  bool continues = false;
  bool is_last = true;

  [[nodiscard]] std::size_t row_bytes() const {
    return std::size_t{shape.width} * shape.channels * depth / 8;
  }
  [[nodiscard]] std::size_t filtered_size() const { return shape.height * (row_bytes() + 1); }
  /// What it adds to a wave, apart from the scratch.
  [[nodiscard]] std::size_t device_bytes() const;
};

/// So that every bit position fits 32 bits.
constexpr std::size_t largest_work = 128 << 20;

/// What a wave needs beside its images, if no more than `teams` compress at once.
std::size_t wave_overhead(unsigned teams);

struct WaveLayout {
  Wave wave;
  std::vector<ImageTask> tasks;
  std::vector<std::uint8_t> records;  ///< To be copied to the start of the memory.

  WaveLayout() : wave{} {}
  WaveLayout(std::span<const Work> images, unsigned teams, std::uint8_t* memory);

  /// Where an image's input is to be put.
  [[nodiscard]] std::uint8_t* input_of(std::size_t image) const;
};

}  // namespace cudakit::png
