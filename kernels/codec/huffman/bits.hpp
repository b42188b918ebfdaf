// Huffman-coded streams are held with their first bit lowest, whatever a format's own order.
#pragma once

#include "core/host_device.hpp"

namespace cudakit::huffman {

CUDAKIT_HOST_DEVICE inline unsigned low_bits(std::uint64_t bits, unsigned count) {
  return static_cast<unsigned>(bits) & ((1U << count) - 1);
}

/// The low `count` bits, 1 to 16, backwards. A code is sent with its top bit first.
CUDAKIT_HOST_DEVICE inline unsigned reverse_bits(unsigned bits, unsigned count) {
#ifdef __CUDA_ARCH__
  return __brev(bits) >> (32 - count);
#else
  bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
  bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
  bits = (bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f);
  return ((bits & 0xff) << 8 | bits >> 8) >> (16 - count);
#endif
}

}  // namespace cudakit::huffman
