// The plain scalar version behind --verify. It shares only a file's own curve with the table.
#pragma once

#include <cmath>
#include <string>

#include "base/text/phrase.hpp"
#include "image/pixels/pixels.hpp"
#include "ops/jobs.hpp"

namespace cudakit {

/// Describes the first sample of `job.out` that is not the adjusted `job.in`; empty if none.
/// With no `curve`, the samples are sRGB's.
std::string find_mismatch(const ToneJob& job, unsigned depth, const Adjustment& adjustment,
                          const TransferCurve* curve = nullptr);

/// What a sample should be before it is rounded. Float arithmetic may land anywhere between the
/// two.
struct Expected {
  double least;
  double most;
};

/// For a pixel stage's reference: describes the first sample that is not what expected(x, y) gives
/// for its channel; empty if none.
template <class ExpectedAt>
std::string find_unexpected(const Pixels& found, const ExpectedAt& expected) {
  const auto rounded = [max = 1.0 * found.max_sample()](double value) {
    return std::clamp(std::floor(value + 0.5), 0.0, max);
  };
  for (std::size_t y = 0; y < found.shape.height; ++y) {
    for (std::size_t x = 0; x < found.shape.width; ++x) {
      const std::array<Expected, 4> pixel = expected(x, y);
      for (unsigned c = 0; c < found.shape.channels; ++c) {
        const unsigned sample = found.at(x, y, c);
        if (sample >= rounded(pixel[c].least) && sample <= rounded(pixel[c].most)) continue;
        return fmt::format("channel {} of pixel ({}, {}) is {}, and should be {}", c + 1, x, y,
                           sample, rounded((pixel[c].least + pixel[c].most) / 2));
      }
    }
  }
  return "";
}

/// Exactly that pixel.
std::array<Expected, 4> the_same_as(const Pixels& image, std::size_t x, std::size_t y);

Histogram reference_histogram(const HistogramJob& job);
std::string find_mismatch(const Histogram& found, const Histogram& expected);

}  // namespace cudakit
