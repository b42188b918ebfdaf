// What the PNG codec must do, whether a GPU runs it or the serial stand-in.
#pragma once

#include "gpu/codec_device.hpp"

namespace cudakit::test {

/// Sound streams give the right pixels, read back by zlib and by stb_image, the same bytes twice.
void check_sound_streams(gpu::CodecDevice& codec, unsigned count, unsigned longest_side);

/// A damaged stream is accepted only where the CPU accepts it, and spoils no other image.
void check_damaged_streams(gpu::CodecDevice& codec, unsigned count, unsigned longest_side);

/// Images of one depth and one wave each get their own tone.
void check_own_tones(gpu::CodecDevice& codec);

/// Measured between two passes, images get the CPU's tones, and pixels that verify.
void check_measured_pngs(gpu::CodecDevice& codec, unsigned count, unsigned longest_side);

/// An image that is many times the codec's memory, which must be about 2 MiB.
void check_bands(gpu::CodecDevice& codec);

}  // namespace cudakit::test
