// What is done to an image's samples, how it is chosen, and what was measured.
#pragma once

#include <optional>
#include <string>
#include <variant>

namespace cudakit {

/// Applied to each colour sample: `exposure`, `lift`, `gamma`, `factor`, then `offset`. The
/// defaults change nothing.
struct Adjustment {
  double exposure = 0;  ///< In stops of light, by a file's own curve or else sRGB's.
  double gamma = 1;     ///< Above 1 lifts the shadows.
  double factor = 1;
  double offset = 0;  ///< In 8-bit steps, whatever the depth.
  double lift = 0;    ///< Stops of exposure that ease off towards white, and so never clip.

  bool operator==(const Adjustment&) const = default;
};

/// Brings each image to this brightness, by at most 6 stops.
struct Target {
  double brightness = 0;
};

/// A Target of that file's brightness.
struct Match {
  std::string file{};
};

/// A Target of 110, but never darker, and by at most 3 stops.
struct Automatic {};

/// Brings each frame of a folder to the mean brightness of the `frames` that are centred on it.
struct Deflicker {
  unsigned frames = 0;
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
};

struct ToneReport {
  /// Where one was to be chosen and the image was not measured, this changes nothing.
  Adjustment adjustment{};
  std::optional<Measurement> before{};
  std::optional<Measurement> after{};  ///< Before any lossy encoding.
};

}  // namespace cudakit
