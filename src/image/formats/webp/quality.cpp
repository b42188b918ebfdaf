// libwebp does not tell a frame's quantisers, so its header is read here (RFC 6386, section 19.2).
#include "image/formats/webp/quality.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace cudakit::webp {
namespace {

/// VP8's arithmetic decoder, for bits that are as likely 0 as 1. It reads zeros past the end.
class HeaderBits {
 public:
  explicit HeaderBits(Bytes data) : data_(data) {
    for (int k = 0; k < 8; ++k) shift_in();
  }

  bool flag() {
    const unsigned split = (range_ + 1) / 2;
    const bool bit = value_ >= split;
    value_ -= bit ? split : 0;
    for (range_ = bit ? range_ - split : split; range_ < 128; range_ *= 2) shift_in();
    return bit;
  }
  int number(int bits) {
    int value = 0;
    while (bits-- > 0) value = 2 * value + (flag() ? 1 : 0);
    return value;
  }
  int optional_signed(int bits) {
    if (!flag()) return 0;
    const int magnitude = number(bits);
    return flag() ? -magnitude : magnitude;
  }

 private:
  void shift_in() {
    const unsigned byte = position_ / 8 < data_.size() ? data_[position_ / 8] : 0;
    value_ = 2 * value_ + (byte >> (7 - position_++ % 8) & 1);
  }

  Bytes data_;
  std::size_t position_ = 0;
  unsigned value_ = 0;
  unsigned range_ = 255;
};

/// Each of a frame's four segments has a quantiser, and a share of its blocks.
struct Segments {
  bool are_absolute = false;
  std::array<int, 4> quantisers{};
  std::array<double, 4> shares{1, 0, 0, 0};
};

Segments read_segments(HeaderBits& bits) {
  Segments segments;
  if (!bits.flag()) return segments;
  const bool has_map = bits.flag();
  if (bits.flag()) {
    segments.are_absolute = bits.flag();
    for (int& quantiser : segments.quantisers) quantiser = bits.optional_signed(7);
    for (int k = 0; k < 4; ++k) bits.optional_signed(6);  // The loop filter's levels.
  }
  if (has_map) {
    std::array<double, 3> odds{};
    for (double& each : odds) each = bits.flag() ? bits.number(8) / 255.0 : 1;
    const auto [low, first, third] = odds;
    segments.shares = {low * first, low * (1 - first), (1 - low) * third, (1 - low) * (1 - third)};
  }
  return segments;
}

/// From 0, the finest, to 127.
double mean_quantiser(HeaderBits bits) {
  bits.number(2);  // The colour space, and clamping.
  const Segments segments = read_segments(bits);
  bits.number(1 + 6 + 3);  // The loop filter's type, level and sharpness.
  const bool adjusts_filter = bits.flag();
  if (adjusts_filter && bits.flag()) {
    for (int k = 0; k < 8; ++k) bits.optional_signed(6);
  }
  bits.number(2);  // The number of partitions.
  const int base = bits.number(7);
  return std::inner_product(segments.shares.begin(), segments.shares.end(),
                            segments.quantisers.begin(), segments.are_absolute ? 0.0 : base);
}

}  // namespace

int estimate_quality(Bytes frame) {
  constexpr std::size_t uncoded_header_size = 10;
  const Bytes coded = frame.subspan(std::min(frame.size(), uncoded_header_size));
  // The inverse of QualityToCompression(), in libwebp's quant_enc.c.
  const double fineness = std::pow(1 - mean_quantiser(HeaderBits(coded)) / 127, 3);
  const double quality = fineness < 0.5 ? 1.5 * fineness : (fineness + 1) / 2;
  return std::clamp(static_cast<int>(std::lround(100 * quality)), 1, 100);
}

}  // namespace cudakit::webp
