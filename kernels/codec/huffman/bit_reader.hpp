#pragma once

#include "core/host_device.hpp"

namespace cudakit::huffman {

/// The bits from a position on, held in registers. It loads up to 12 bytes beyond those it gives.
class BitReader {
 public:
  CUDAKIT_HOST_DEVICE BitReader(const std::uint32_t* words, unsigned position)
      : next_(words + position / 32 + 1),
        bits_(next_[-1] >> position % 32),
        ahead_(*next_),
        count_(32 - position % 32) {}

  /// At least 32 of them.
  CUDAKIT_HOST_DEVICE std::uint64_t peek() {
    if (count_ < 32) {
      bits_ |= std::uint64_t{ahead_} << count_;
      count_ += 32;
      ahead_ = *++next_;
    }
    return bits_;
  }
  /// Up to 32 after each peek().
  CUDAKIT_HOST_DEVICE void skip(unsigned count) {
    bits_ >>= count;
    count_ -= count;
  }
  [[nodiscard]] CUDAKIT_HOST_DEVICE unsigned position_in(const std::uint32_t* words) const {
    return 32 * static_cast<unsigned>(next_ - words) - count_;
  }

 private:
  const std::uint32_t* next_;
  std::uint64_t bits_;
  std::uint32_t ahead_;  ///< Loaded early, so that its wait overlaps other work.
  unsigned count_;
};

}  // namespace cudakit::huffman
