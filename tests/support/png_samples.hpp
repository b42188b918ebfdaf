// Seeded images and zlib streams, made without any of cudakit's encoders.
#pragma once

#include <cstdint>
#include <vector>

#include "image/formats/png/layout.hpp"

namespace cudakit::test {

using ByteVector = std::vector<std::uint8_t>;

struct PngSample {
  png::Layout layout;
  ByteVector rows;  ///< Unfiltered.
  ByteVector stream;

  [[nodiscard]] ByteVector file() const;
};

/// Any shape from 1x1 up, depth, content, filters, zlib level, strategy and window.
PngSample random_sample(std::uint64_t seed, unsigned longest_side);

/// One grey row whose pixels are themselves a deflate stream, in stored blocks.
PngSample sample_with_decoy_headers();

/// A sound stream that is nearly all empty blocks.
PngSample sample_of_empty_blocks();

/// Rows of one byte over and over, with each of zlib's strategies: matches that run through many
/// tiles, and tokens of one bit.
std::vector<PngSample> samples_of_long_runs();

/// A few flipped bits, overwritten bytes, or a cut.
void damage(ByteVector& stream, std::uint64_t seed);

}  // namespace cudakit::test
