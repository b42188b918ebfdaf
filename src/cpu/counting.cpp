#include "cpu/counting.hpp"

#include <array>

namespace cudakit::cpu {
namespace {

template <unsigned Channels, class Sample, class Count>
[[gnu::always_inline]] inline void count_pixel(const Sample* pixel, Count* counts) {
  constexpr std::size_t levels = std::size_t{1} << 8 * sizeof(Sample);
  if (has_alpha(Channels) && pixel[Channels - 1] == 0) return;
  for (unsigned c = 0; c < colour_channels(Channels); ++c) ++counts[c * levels + pixel[c]];
}

template <unsigned Channels>
void count(const std::uint16_t* in, std::size_t pixels, std::span<std::uint64_t> counts) {
  for (std::size_t i = 0; i < pixels; ++i) count_pixel<Channels>(in + i * Channels, counts.data());
}

/// Neighbours are often equal, and adding to one counter twice in a row waits for the first store.
/// So they take turns among copies of the counters.
template <unsigned Channels>
void count(const std::uint8_t* in, std::size_t pixels, std::span<std::uint64_t> counts) {
  constexpr std::size_t turns = 4;
  // The slack keeps a value's counters from looking alike to the CPU, 4 KiB apart.
  std::array<std::array<std::uint32_t, colour_channels(Channels) * 256 + 16>, turns> copies{};
  std::size_t i = 0;
  for (; i + turns <= pixels; i += turns) {
    for (std::size_t k = 0; k < turns; ++k)
      count_pixel<Channels>(in + (i + k) * Channels, copies[k].data());
  }
  for (; i < pixels; ++i) count_pixel<Channels>(in + i * Channels, copies[0].data());
  for (const auto& copy : copies) {
    for (std::size_t k = 0; k < counts.size(); ++k) counts[k] += copy[k];
  }
}

}  // namespace

void count_values(const void* in, std::size_t pixels, unsigned channels, Histogram& histogram) {
  with_sample(histogram.depth() > 8 ? 2 : 1, [&]<class Sample>(Sample) {
    with_channels(channels, [&](auto known) {
      count<decltype(known)::value>(static_cast<const Sample*>(in), pixels, histogram.counts());
    });
  });
}

}  // namespace cudakit::cpu
