#include "image/pixels/reference.hpp"

#include <cmath>
#include <vector>

#include "base/text/phrase.hpp"
#include "core/transfer_curve.hpp"

namespace cudakit {
namespace {

int formula(double v, double max, const Adjustment& adjustment, const TransferCurve* curve) {
  if (adjustment.exposure != 0 || adjustment.lift != 0) {
    v /= max;
    v = curve != nullptr ? curve->light(v)
        : v > 0.04045    ? std::pow((v + 0.055) / 1.055, 2.4)
                         : v / 12.92;
    v *= std::pow(2.0, adjustment.exposure);
    if (adjustment.lift != 0) {
      const double gain = std::pow(2.0, adjustment.lift);
      v = v >= 1 ? 1 : gain * v / (1 - v + gain * v);
    }
    v = curve != nullptr ? curve->signal(v)
        : v > 0.0031308  ? 1.055 * std::pow(v, 1 / 2.4) - 0.055
                         : 12.92 * v;
    v *= max;
  }
  if (adjustment.gamma != 1) v = max * std::pow(v / max, 1 / adjustment.gamma);
  v = adjustment.factor > 0 ? v * adjustment.factor : 0;
  return static_cast<int>(
      std::fmin(std::fmax(std::floor(v + adjustment.offset * max / 255 + 0.5), 0), max));
}

int sample(const void* samples, unsigned depth, std::size_t i) {
  return depth > 8 ? static_cast<const std::uint16_t*>(samples)[i]
                   : static_cast<const std::uint8_t*>(samples)[i];
}

}  // namespace

std::string find_mismatch(const ToneJob& job, unsigned depth, const Adjustment& adjustment,
                          const TransferCurve* curve) {
  const unsigned channels = job.shape.channels;
  std::vector<int> known(std::size_t{1} << depth, -1);
  for (std::size_t pixel = 0, i = 0; pixel < job.pixels(); ++pixel) {
    for (unsigned channel = 1; channel <= channels; ++channel, ++i) {
      int expected = sample(job.in, depth, i);
      if (channel != channels || channels == 1 || channels == 3) {
        int& adjusted = known[static_cast<std::size_t>(expected)];
        if (adjusted < 0) adjusted = formula(expected, (1 << depth) - 1, adjustment, curve);
        expected = adjusted;
      }
      if (sample(job.out, depth, i) == expected) continue;
      return fmt::format("channel {} of pixel ({}, {}) is {}, and should be {}", channel,
                         pixel % job.shape.width, pixel / job.shape.width,
                         sample(job.out, depth, i), expected);
    }
  }
  return "";
}

std::array<Expected, 4> the_same_as(const Pixels& image, std::size_t x, std::size_t y) {
  std::array<Expected, 4> pixel{};
  for (unsigned c = 0; c < image.shape.channels; ++c)
    pixel[c].least = pixel[c].most = image.at(x, y, c);
  return pixel;
}

Histogram reference_histogram(const HistogramJob& job) {
  const unsigned channels = job.shape.channels;
  Histogram histogram(job.depth, channels);
  for (std::size_t first = 0; first < job.pixels() * channels; first += channels) {
    const bool hidden =
        channels > histogram.colours() && sample(job.in, job.depth, first + channels - 1) == 0;
    for (unsigned colour = 0; colour < histogram.colours() && !hidden; ++colour) {
      const auto value = static_cast<std::size_t>(sample(job.in, job.depth, first + colour));
      ++histogram.counts()[colour * histogram.levels() + value];
    }
  }
  return histogram;
}

std::string find_mismatch(const Histogram& found, const Histogram& expected) {
  for (unsigned colour = 0; colour < expected.colours(); ++colour) {
    for (unsigned value = 0; value < expected.levels(); ++value) {
      if (found.at(colour, value) == expected.at(colour, value)) continue;
      return fmt::format("channel {} was counted {} times at {}, and should be {} times",
                         colour + 1, found.at(colour, value), value, expected.at(colour, value));
    }
  }
  return "";
}

}  // namespace cudakit
