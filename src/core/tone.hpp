// What an adjustment does to a sample: one table, built on the host, used on every device.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "core/host_device.hpp"
#include "cudakit/image.hpp"

namespace cudakit {

/// The input values that the adjustment keeps in range. It never lowers one value below a smaller
/// one, so they are consecutive.
struct KeptRange {
  unsigned first = 0;
  unsigned end = 0;

  [[nodiscard]] CUDAKIT_HOST_DEVICE bool clips(unsigned sample) const {
    return sample < first || sample >= end;
  }
};

CUDAKIT_HOST_DEVICE constexpr bool has_alpha(unsigned channels) {
  return channels % 2 == 0;
}

CUDAKIT_HOST_DEVICE constexpr unsigned colour_channels(unsigned channels) {
  return has_alpha(channels) ? channels - 1 : channels;
}

CUDAKIT_HOST_DEVICE constexpr bool is_alpha(std::uint64_t sample_index, unsigned channels) {
  return has_alpha(channels) && (sample_index & (channels - 1)) == channels - 1;
}

class TransferCurve;

inline bool has_stops(const Adjustment& adjustment) {
  return adjustment.exposure != 0 || adjustment.lift != 0 || adjustment.shadows != 0;
}

/// Whether the tone takes a pixel's channels together, and so is more than a table.
inline bool shares_gain(const Adjustment& adjustment, unsigned channels) {
  return adjustment.shadows != 0 || (adjustment.lift != 0 && channels >= 3);
}

/// Whether a pixel's result depends on other pixels.
inline bool is_local(const Adjustment& adjustment) {
  return adjustment.shadows != 0 || adjustment.denoise != 0;
}

inline bool is_table(const Adjustment& adjustment, unsigned channels) {
  return !shares_gain(adjustment, channels) && !is_local(adjustment);
}

/// Light from 0 to 1 stays there.
inline double lifted(double light, double gain) {
  return gain * light / (1 - light + gain * light);
}

class ToneTable {
 public:
  /// `depth` is from 1 to 16 bits. With no curve the samples are sRGB's.
  ToneTable(const Adjustment& adjustment, unsigned depth, const TransferCurve* curve = nullptr);

  /// Samples of up to 8 bits take a byte each, deeper ones two, in the host's order.
  [[nodiscard]] unsigned sample_bytes() const { return wide_.empty() ? 1 : 2; }
  /// An entry for every value that `sample_bytes()` can hold.
  [[nodiscard]] const void* entries() const {
    return wide_.empty() ? static_cast<const void*>(narrow_.data()) : wide_.data();
  }
  [[nodiscard]] unsigned operator[](unsigned sample) const {
    return wide_.empty() ? narrow_[sample] : wide_[sample];
  }
  [[nodiscard]] KeptRange kept() const { return kept_; }

 private:
  std::vector<std::uint8_t> narrow_;
  std::vector<std::uint16_t> wide_;
  KeptRange kept_;
};

/// Calls `work` with the number of channels as a compile-time constant.
template <class Work>
CUDAKIT_HOST_DEVICE void with_channels(unsigned channels, const Work& work) {
  switch (channels) {
    case 1: return work(std::integral_constant<unsigned, 1>{});
    case 2: return work(std::integral_constant<unsigned, 2>{});
    case 3: return work(std::integral_constant<unsigned, 3>{});
    default: return work(std::integral_constant<unsigned, 4>{});
  }
}

/// Calls `work` with a value of the sample type that is `sample_bytes` wide.
template <class Work>
auto with_sample(unsigned sample_bytes, const Work& work) {
  return sample_bytes == 1 ? work(std::uint8_t{}) : work(std::uint16_t{});
}

}  // namespace cudakit
