// BMP's RLE4 and RLE8, which stb_image does not read.
#pragma once

#include "image/job.hpp"

namespace cudakit {

/// The `k`th of the indices of `bits` bits that are packed in `bytes`, the highest first.
inline std::uint8_t packed_index(Bytes bytes, std::size_t k, unsigned bits) {
  const unsigned byte = bytes[k * bits / 8];
  return static_cast<std::uint8_t>(byte >> (8 - bits - k * bits % 8) & ((1U << bits) - 1));
}

/// Up to and with the end marker, or all of `data` if it has none.
std::size_t length_of_bmp_runs(Bytes data, unsigned bits);

/// A byte for each pixel, in the file's order of rows.
Pixels expand_bmp_runs(Bytes data, ImageShape shape, unsigned bits, const ImageJob& job);

}  // namespace cudakit
