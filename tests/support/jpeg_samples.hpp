// Seeded JPEG files of every kind that the GPU's codec takes, written by libjpeg-turbo.
#pragma once

#include <cstdint>
#include <vector>

namespace cudakit::test {

/// Its size, content, sampling, quantisation, Huffman tables and restarts all follow from the seed.
/// So does a progressive one's script of scans.
std::vector<std::uint8_t> random_jpeg(std::uint64_t seed, unsigned longest_side,
                                      bool progressive = false);

/// A smooth 4:2:0 picture with some grain. With a `patch` size, flat patches.
std::vector<std::uint8_t> plain_jpeg(unsigned width, unsigned height, bool progressive = false,
                                     unsigned patch = 0);

/// Changes, cuts or lengthens it, mostly in its scan.
void damage_jpeg(std::vector<std::uint8_t>& file, std::uint64_t seed);

}  // namespace cudakit::test
