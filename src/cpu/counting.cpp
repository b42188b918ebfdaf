#include "cpu/counting.hpp"

#include <array>
#include <cstring>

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

// Counting is bound by its stores, and two neighbouring bytes can share one: as a pair, in a table
// of all pairs. Few pairs occur in any part of a picture, so those stay in the cache. RGB repeats
// after three pairs, and each has its table.
constexpr std::size_t pair_tables = 3;
/// With slack, so that a pair's three counters do not compete for one set of the cache.
constexpr std::size_t pair_table_size = (1 << 16) + 64;

void count_pairs(const std::uint8_t* in, std::size_t groups, std::uint32_t* pairs) {
  for (std::size_t i = 0; i < groups; ++i) {
    for (std::size_t k = 0; k < pair_tables; ++k, in += 2) {
      std::uint16_t pair = 0;
      std::memcpy(&pair, in, sizeof pair);
      ++pairs[k * pair_table_size + pair];
    }
  }
}

void add_pairs(const std::uint32_t* table, std::uint64_t* of_first, std::uint64_t* of_second) {
  std::array<std::uint32_t, 256> firsts{};
  for (std::size_t second = 0; second < 256; ++second, table += 256) {
    std::uint32_t sum = 0;
    for (std::size_t first = 0; first < 256; ++first) {
      firsts[first] += table[first];
      sum += table[first];
    }
    of_second[second] += sum;
  }
  for (std::size_t first = 0; first < 256; ++first) of_first[first] += firsts[first];
}

}  // namespace

Counter::Counter(unsigned depth, unsigned channels, std::size_t pixels)
    : channels_(channels), histogram_(depth, channels) {
  constexpr std::size_t samples_worth_pairs = 1 << 20;
  if (depth > 8 || has_alpha(channels) || pixels * channels < samples_worth_pairs) return;
  pairs_ = Buffer(pair_tables * pair_table_size * sizeof(std::uint32_t));
  std::memset(pairs_.data(), 0, pairs_.size());
}

void Counter::add(const void* in, std::size_t pixels) {
  if (pairs_.size() > 0) {
    const std::size_t groups = pixels * channels_ / (2 * pair_tables);
    count_pairs(static_cast<const std::uint8_t*>(in), groups, pairs_.as<std::uint32_t>());
    in = static_cast<const std::uint8_t*>(in) + groups * 2 * pair_tables;
    pixels -= groups * 2 * pair_tables / channels_;
    if (pixels == 0) return;
  }
  with_sample(histogram_.depth() > 8 ? 2 : 1, [&]<class Sample>(Sample) {
    with_channels(channels_, [&](auto known) {
      count<decltype(known)::value>(static_cast<const Sample*>(in), pixels, histogram_.counts());
    });
  });
}

Histogram Counter::finish() {
  const auto of_byte = [&](std::size_t k) { return &histogram_.counts()[k % channels_ * 256]; };
  for (std::size_t k = 0; k < pair_tables && pairs_.size() > 0; ++k)
    add_pairs(pairs_.as<std::uint32_t>() + k * pair_table_size, of_byte(2 * k), of_byte(2 * k + 1));
  return std::move(histogram_);
}

}  // namespace cudakit::cpu
