#pragma once

#include "block/team.hpp"

namespace cudakit::huffman {

struct Bits {
  unsigned value = 0;
  unsigned count = 0;  ///< At most 32.
};

/// Writes from any bit position into zeroed words, whose ends other threads may share.
class BitWriter {
 public:
  CUDAKIT_HOST_DEVICE BitWriter(unsigned* words, unsigned position)
      : word_(words + position / 32), count_(position % 32) {}

  CUDAKIT_HOST_DEVICE void put(Bits bits) {
    pending_ |= std::uint64_t{bits.value} << count_;
    count_ += bits.count;
    if (count_ < 32) return;
    atomic_or(*word_++, static_cast<unsigned>(pending_));
    pending_ >>= 32;
    count_ -= 32;
  }

  CUDAKIT_HOST_DEVICE void finish() {
    if (pending_ != 0) atomic_or(*word_, static_cast<unsigned>(pending_));
  }

 private:
  unsigned* word_;
  unsigned count_;
  std::uint64_t pending_ = 0;
};

}  // namespace cudakit::huffman
