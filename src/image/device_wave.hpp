// Takes a wave of images from their decoder, through the pixel stages, to their encoder.
#pragma once

#include <tuple>

#include "image/device_codec.hpp"

namespace cudakit {

/// The images of one batch can share a wave if this is the same: the decoder's codec and variant,
/// and whether they are fused.
using WaveKind = std::tuple<const DeviceCodec*, unsigned, bool>;
WaveKind wave_kind(const DeviceImage& image);

/// What the image adds to a wave.
std::size_t device_bytes(const DeviceImage& image);
/// What a wave of its kind needs beside the images.
std::size_t wave_overhead(const DeviceImage& image, const gpu::CodecLane& lane);

/// The coded data stays in the lane's memory until its next wave.
void run_wave(std::span<DeviceImage* const> images, gpu::CodecLane& lane, ThreadPool& pool,
              Report& report);

}  // namespace cudakit
