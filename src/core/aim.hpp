// Choosing an image's adjustment from its histogram.
#pragma once

#include "core/histogram.hpp"
#include "core/transfer_curve.hpp"

namespace cudakit {

struct Aim {
  double brightness = 0;
  double most_stops = 6;
  bool may_darken = true;
  /// Exposure then takes only the image's headroom, and lift the rest. Lift alone looks flat.
  bool spares_highlights = true;
  double near_enough = 0.5;  ///< Within this, the image is left alone.

  /// Whether an image that ends at that brightness deserves a warning.
  [[nodiscard]] bool is_missed_by(double reached) const {
    return reached < brightness - 1 || (may_darken && reached > brightness + 1);
  }
};

/// The exposure and lift, in 256ths of a stop, that come nearest.
Adjustment choose_adjustment(const Histogram& histogram, const Aim& aim,
                             const TransferCurve& curve = TransferCurve::srgb());

}  // namespace cudakit
