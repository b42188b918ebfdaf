#include "core/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace cudakit {

std::uint64_t Histogram::samples() const {
  return std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{0});
}

void Histogram::merge(Histogram other) {
  if (counts_.empty()) {
    *this = std::move(other);
    return;
  }
  if (depth_ != other.depth_ || colours_ != other.colours_) {
    *this = widened();
    other = other.widened();
  }
  std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
}

Histogram Histogram::widened() const {
  Histogram wide(16, 3);
  for (unsigned colour = 0; colour < wide.colours_; ++colour) {
    for (unsigned value = 0; value <= max_sample(); ++value) {
      const unsigned scaled = (value * wide.max_sample() + max_sample() / 2) / max_sample();
      wide.counts_[colour * wide.levels() + scaled] += at(colour % colours_, value);
    }
  }
  return wide;
}

Histogram Histogram::after(const ToneTable& table) const {
  Histogram toned(depth_, colours_);
  for (unsigned colour = 0; colour < colours_; ++colour) {
    for (unsigned value = 0; value <= max_sample(); ++value)
      toned.counts_[colour * levels() + table[value]] += at(colour, value);
  }
  return toned;
}

Measurement Histogram::summary() const {
  const std::uint64_t all = samples();
  if (all == 0) return {};
  const auto in_steps = [&](double value) { return value * 255 / max_sample(); };
  const auto share = [&](std::uint64_t count) {
    return static_cast<double>(count) / static_cast<double>(all);
  };
  Measurement found{.black = share(samples_at(0)), .white = share(samples_at(max_sample()))};
  double weighted = 0;
  std::uint64_t below = 0;
  for (unsigned value = 0; value <= max_sample(); ++value) {
    if (100 * below < all) found.p1 = value;
    if (2 * below < all) found.median = value;
    if (100 * below < 99 * all) found.p99 = value;
    below += samples_at(value);
    weighted += static_cast<double>(weight_at(value)) * value;
  }
  found.brightness = weighted * colours_ / (1000 * static_cast<double>(all));
  for (double* value : {&found.brightness, &found.p1, &found.median, &found.p99})
    *value = in_steps(*value);
  found.pixels = all / colours_;
  for (unsigned colour = 0; colour < colours_; ++colour) {
    const auto mean_of = [&](const auto& term) {
      double sum = 0;
      for (unsigned value = 0; value <= max_sample(); ++value)
        sum += static_cast<double>(at(colour, value)) * term(value);
      return sum / static_cast<double>(found.pixels);
    };
    const double mean = mean_of([](double value) { return value; });
    found.mean.push_back(in_steps(mean));
    found.std.push_back(in_steps(
        std::sqrt(mean_of([&](double value) { return (value - mean) * (value - mean); }))));
  }
  return found;
}

}  // namespace cudakit
