// Choosing an image's adjustment from its histogram and its miniature.
#pragma once

#include "core/histogram.hpp"
#include "image/pixels/light.hpp"

namespace cudakit {

/// What is measured of an image.
struct ImageSurvey {
  Histogram histogram{};
  Pixels miniature{};        ///< Empty where the histogram is enough.
  bool is_one_scene = true;  ///< The pages of a TIFF are not, and the miniature is the first's.
};

struct Aim {
  enum class Method {
    target,     ///< Exposure takes the image's headroom, and lift the rest. Lift alone looks flat.
    exposure,   ///< Exposure alone, however near the image is already.
    automatic,  ///< It has no `brightness`.
    none,       ///< The image is only surveyed.
  };

  double brightness = 0;
  Method method = Method::target;
  Choosing choosing{};
  std::optional<double> backdrop{};  ///< The brightness for a plain backdrop, if the image has one.
  bool needs_backdrop = false;

  [[nodiscard]] double denoise() const {
    return choosing.denoise.value_or(method == Method::automatic ? measured_noise : 0);
  }
};

struct Choice {
  Adjustment adjustment{};  ///< In 256ths of a stop, and with no `denoise`.
  std::string miss{};       ///< A sentence, if the image stays far from its aim.
};

/// `light` is for the miniature. Fails on an image that lacks a backdrop which the aim needs.
Choice choose_adjustment(const ImageSurvey& survey, const Aim& aim, const LightTables& light);

constexpr double steps_per_stop = 256;

/// The stops of exposure that turn no more than a further `share` of the samples white.
double headroom(const Histogram& histogram, const TransferCurve& curve, double share);

}  // namespace cudakit
