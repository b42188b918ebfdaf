// What is done to an image's samples, how it is chosen, and what was measured.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace cudakit {

/// As a `denoise`: measure the noise of each image.
constexpr double measured_noise = -1;

/// Applied in this order: `exposure`, `lift` with `shadows`, `gamma`, `factor`, `offset`, and
/// `denoise`. The defaults change nothing.
struct Adjustment {
  double exposure = 0;  ///< In stops of light, by a file's own curve or else sRGB's.
  double gamma = 1;     ///< Above 1 lifts the shadows.
  double factor = 1;
  double offset = 0;   ///< In 8-bit steps, whatever the depth.
  double lift = 0;     ///< Stops of exposure that ease off towards white, and keep the hue.
  double shadows = 0;  ///< Up to so many more stops of lift, where the surroundings are dark.
  double denoise = 0;  ///< The noise to smooth, in 8-bit steps of the result.

  bool operator==(const Adjustment&) const = default;
};

/// What every way of choosing an adjustment takes.
struct Choosing {
  double max_stops = 6;             ///< The most that it may choose.
  double bias = 0;                  ///< Stops on top of what it chooses.
  std::optional<double> denoise{};  ///< Unset: measured for Automatic, and otherwise none.
};

/// What is measured: the whole image, or the plain surround of a product shot.
enum class Meter { mean, backdrop };

/// Brings each image to this brightness.
struct Target {
  double brightness = 0;
  Choosing choosing{};
  Meter meter = Meter::mean;
};

/// A Target of that file's brightness.
struct Match {
  std::string file{};
  Choosing choosing{};
  std::optional<Meter> meter{};  ///< Unset: the backdrop, if both pictures have one.
};

/// Lights dark and backlit pictures, and leaves the others alone.
struct Automatic {
  Choosing choosing{};
};

/// Gives each frame of a film the mean light of the `frames` that are centred on it.
struct Deflicker {
  unsigned frames = 0;
  Choosing choosing{};
};

/// One adjustment for every image, or a way to choose each its own. What is chosen is a multiple of
/// 1/256 stop, and the same on every device.
using Correction = std::variant<Adjustment, Automatic, Target, Match, Deflicker>;

/// Of the pixels that are not fully transparent. Values are in 8-bit steps, whatever the depth.
struct Measurement {
  double brightness = 0;  ///< 0.299 R + 0.587 G + 0.114 B of the mean samples.
  // The least values that 1%, 50% and 99% of the colour samples do not exceed.
  double p1 = 0;
  double median = 0;
  double p99 = 0;
  double black = 0;  ///< The share of the colour samples that are 0.
  double white = 0;  ///< The share that have the largest value.
  // For each colour channel.
  std::vector<double> mean{};
  std::vector<double> std{};
  std::uint64_t pixels = 0;  ///< How many were measured.
};

struct ToneReport {
  /// Where one was to be chosen and the image was not measured, this changes nothing.
  Adjustment adjustment{};
  std::optional<Measurement> before{};
  std::optional<Measurement> after{};  ///< Before any flattening, shrinking or lossy encoding.
};

}  // namespace cudakit
