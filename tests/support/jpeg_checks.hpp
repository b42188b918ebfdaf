// What the JPEG codec must do, whether a GPU runs it or the serial stand-in. The judge is the CPU's
// route, which beside_libjpeg.hpp holds to libjpeg-turbo.
#pragma once

#include "gpu/codec_device.hpp"

namespace cudakit::test {

/// Sound files, each with its own tone, give the CPU's bytes; also at another quality.
void check_sound_jpegs(gpu::CodecDevice& device, unsigned count, unsigned longest_side);

/// With optimal tables they give the CPU's pixels, in about as few bytes.
void check_optimal_jpegs(gpu::CodecDevice& device, unsigned count, unsigned longest_side);

/// Whatever their scans, they stay progressive, with the CPU's pixels in about as few bytes.
void check_progressive_jpegs(gpu::CodecDevice& device, unsigned count, unsigned longest_side);
void check_damaged_progressive_jpegs(gpu::CodecDevice& device, unsigned count,
                                     unsigned longest_side);

/// What follows the last block sends no file to the CPU, and gets the CPU's warnings.
void check_stray_bytes(gpu::CodecDevice& device);

/// To PNG and back, with fixed tones and chosen ones.
void check_conversions(gpu::CodecDevice& device, unsigned count, unsigned longest_side);

/// Of JPEG and PNG files together, decode_images() leaves the CPU's pixels in the device's memory.
void check_decoding(gpu::CodecDevice& device, unsigned count, unsigned longest_side);

/// A damaged file is declined, or gives the CPU's bytes with no warning there.
void check_damaged_jpegs(gpu::CodecDevice& device, unsigned count, unsigned longest_side);

/// Measured between two passes, they get the CPU's tones and bytes.
void check_measured_jpegs(gpu::CodecDevice& device, unsigned count, unsigned longest_side);

/// One that is large enough for the CPU to code in bands, and large progressive ones.
void check_large_jpeg(gpu::CodecDevice& device);

}  // namespace cudakit::test
