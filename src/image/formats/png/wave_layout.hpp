// Sets up a wave for the PNG stages, and runs it.
#pragma once

#include "codec/png/wave.hpp"
#include "image/device_codec.hpp"

namespace cudakit::png {

/// An image of 8 or 16 bits, not interlaced, for the GPU to decode or encode.
struct Work {
  ImageShape shape{};
  unsigned depth = 8;
  Entry entry = Entry::stream;
  std::size_t stream_size = 0;
  Brightener* brightener = nullptr;  ///< For a fused pass.
  const Rope* input = nullptr;       ///< What the entry says.
  bool continues = false;
  bool is_last = true;
  std::uint8_t* surface = nullptr;  ///< Otherwise the wave has its own room for the pixels.

  [[nodiscard]] std::size_t row_bytes() const {
    return std::size_t{shape.width} * shape.channels * depth / 8;
  }
  [[nodiscard]] std::size_t filtered_size() const { return shape.height * (row_bytes() + 1); }
  [[nodiscard]] DeviceBytes bytes() const;
  /// All of those.
  [[nodiscard]] std::size_t device_bytes() const;
};

/// So that every bit position fits 32 bits.
constexpr std::size_t largest_work = 128 << 20;

/// What a wave needs beside its images.
std::size_t wave_overhead(const gpu::CodecLane& lane);

struct Deflated {
  ImageOutcome outcome;
  const std::uint8_t* data;  ///< In device memory.
};

std::vector<Deflated> run_pass(std::span<const Work> images, kernels::Phase pass,
                               gpu::WaveMemory& memory);
/// The same, with the lane to itself.
std::vector<Deflated> run_wave(std::span<const Work> images, kernels::Phase pass,
                               gpu::CodecLane& lane, ThreadPool& pool, Report& report);

/// A part of a zlib stream, with the header if the work starts the stream and `adler` if it ends
/// it.
struct StreamPart {
  Buffer bytes;
  gpu::Download middle;  ///< What is still to be fetched.

  StreamPart(const Work& work, const Deflated& deflated, std::uint32_t adler);
};

}  // namespace cudakit::png
