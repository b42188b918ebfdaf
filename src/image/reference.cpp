#include "image/reference.hpp"

#include <cmath>
#include <vector>

#include "base/text/phrase.hpp"

namespace cudakit {
namespace {

int formula(double v, double max, const Adjustment& adjustment) {
  if (adjustment.exposure != 0) {
    v /= max;
    v = v > 0.04045 ? std::pow((v + 0.055) / 1.055, 2.4) : v / 12.92;
    v *= std::pow(2.0, adjustment.exposure);
    v = v > 0.0031308 ? 1.055 * std::pow(v, 1 / 2.4) - 0.055 : 12.92 * v;
    v *= max;
  }
  if (adjustment.gamma != 1) v = max * std::pow(v / max, 1 / adjustment.gamma);
  v = adjustment.factor > 0 ? v * adjustment.factor : 0;
  return static_cast<int>(
      std::fmin(std::fmax(std::floor(v + adjustment.offset * max / 255 + 0.5), 0), max));
}

}  // namespace

std::string find_mismatch(const ToneJob& job, unsigned depth, const Adjustment& adjustment) {
  const unsigned channels = job.shape.channels;
  const auto sample = [&](const void* samples, std::size_t i) -> int {
    return depth > 8 ? static_cast<const std::uint16_t*>(samples)[i]
                     : static_cast<const std::uint8_t*>(samples)[i];
  };
  std::vector<int> known(std::size_t{1} << depth, -1);
  for (std::size_t pixel = 0, i = 0; pixel < job.pixels(); ++pixel) {
    for (unsigned channel = 1; channel <= channels; ++channel, ++i) {
      int expected = sample(job.in, i);
      if (channel != channels || channels == 1 || channels == 3) {
        int& adjusted = known[static_cast<std::size_t>(expected)];
        if (adjusted < 0) adjusted = formula(expected, (1 << depth) - 1, adjustment);
        expected = adjusted;
      }
      if (sample(job.out, i) == expected) continue;
      return fmt::format("channel {} of pixel ({}, {}) is {}, and should be {}", channel,
                         pixel % job.shape.width, pixel / job.shape.width, sample(job.out, i),
                         expected);
    }
  }
  return "";
}

}  // namespace cudakit
