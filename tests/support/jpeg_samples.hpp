// Seeded JPEG files of every kind that the GPU's codec takes, written by libjpeg-turbo.
#pragma once

#include <cstdint>
#include <vector>

namespace cudakit::test {

/// Its size, content, sampling, quantisation, Huffman tables and restarts all follow from the seed.
std::vector<std::uint8_t> random_jpeg(std::uint64_t seed, unsigned longest_side);

/// A smooth 4:2:0 picture with some grain.
std::vector<std::uint8_t> plain_jpeg(unsigned width, unsigned height);

/// Changes, cuts or lengthens it, mostly in its scan.
void damage_jpeg(std::vector<std::uint8_t>& file, std::uint64_t seed);

}  // namespace cudakit::test
