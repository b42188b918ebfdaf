// How many pixels have each value, in each colour. What any tone would give follows from it
// exactly.
#pragma once

#include <span>
#include <vector>

#include "core/tone.hpp"

namespace cudakit {

/// Pixels that are fully transparent are not counted.
class Histogram {
 public:
  Histogram() = default;
  /// For an image with that many channels, alpha among them.
  Histogram(unsigned depth, unsigned channels)
      : depth_(depth), colours_(colour_channels(channels)), counts_(colours_ * levels()) {}

  [[nodiscard]] unsigned depth() const { return depth_; }
  [[nodiscard]] unsigned colours() const { return colours_; }
  [[nodiscard]] unsigned max_sample() const { return (1U << depth_) - 1; }
  /// Every value that a sample's bytes can hold.
  [[nodiscard]] std::size_t levels() const { return depth_ > 8 ? 1 << 16 : 1 << 8; }

  /// Each colour's levels in turn.
  std::span<std::uint64_t> counts() { return counts_; }
  [[nodiscard]] std::uint64_t at(unsigned colour, unsigned value) const {
    return counts_[colour * levels() + value];
  }
  /// Of all the colours.
  [[nodiscard]] std::uint64_t samples_at(unsigned value) const {
    return colours_ == 1 ? at(0, value) : at(0, value) + at(1, value) + at(2, value);
  }
  /// Those samples' weight in the brightness, of which a pixel has 1,000.
  [[nodiscard]] std::uint64_t weight_at(unsigned value) const {
    return colours_ == 1 ? 1000 * at(0, value)
                         : 299 * at(0, value) + 587 * at(1, value) + 114 * at(2, value);
  }
  [[nodiscard]] std::uint64_t samples() const;

  /// If the two differ in depth or colours, both are taken as RGB of 16 bits.
  void merge(Histogram other);
  [[nodiscard]] Histogram after(const ToneTable& table) const;
  /// All zeros if nothing was counted.
  [[nodiscard]] Measurement summary() const;

  bool operator==(const Histogram&) const = default;

 private:
  [[nodiscard]] Histogram widened() const;

  unsigned depth_ = 8;
  unsigned colours_ = 0;
  std::vector<std::uint64_t> counts_;
};

}  // namespace cudakit
