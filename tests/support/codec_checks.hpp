// What the PNG codec must do, whether a GPU runs it or the serial stand-in.
#pragma once

#include "core/png/codec.hpp"

namespace cudakit::test {

/// Sound streams give the right pixels, read back by zlib and by stb_image, the same bytes twice.
void check_sound_streams(png::Codec& codec, unsigned count, unsigned longest_side);

/// A damaged stream is accepted only where the CPU accepts it, and spoils no other image.
void check_damaged_streams(png::Codec& codec, unsigned count, unsigned longest_side);

/// An image that is many times the codec's memory, which must be about 2 MiB.
void check_bands(png::Codec& codec);

}  // namespace cudakit::test
