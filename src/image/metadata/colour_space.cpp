#include "image/metadata/colour_space.hpp"

#include <algorithm>
#include <cmath>

namespace cudakit {
namespace {

/// A power, with a straight part below `joint`.
LightFunction power(double gamma, double offset = 0, double slope = 1, double joint = 0) {
  return [=](double signal) {
    return signal < joint ? signal / slope : std::pow((signal + offset) / (1 + offset), gamma);
  };
}

LightFunction logarithmic(double decades) {
  return [=](double signal) { return signal == 0 ? 0 : std::pow(10, decades * (signal - 1)); };
}

double light_of_pq(double signal) {
  const double root = std::pow(signal, 1 / 78.84375);
  const double ratio = std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root);
  return std::pow(ratio, 1 / 0.1593017578125);
}

double light_of_hlg(double signal) {
  return signal <= 0.5 ? signal * signal / 3
                       : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

}  // namespace

std::optional<Chromaticities> chromaticities_of(unsigned primaries) {
  switch (primaries) {
    case 1:
    case ColourSpace::unspecified: return srgb_chromaticities;
    case 4: return {{0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08}};
    case 5: return {{0.3127, 0.329, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06}};
    case 6:
    case 7: return {{0.3127, 0.329, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}};
    case 8: return {{0.310, 0.316, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049}};
    case 9: return {{0.3127, 0.329, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046}};
    case 11: return {{0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}};
    case 12: return {{0.3127, 0.329, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}};
    case 22: return {{0.3127, 0.329, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077}};
    default: return std::nullopt;
  }
}

bool ColourSpace::is_srgb() const {
  return has_srgb_curve() &&
         (chromaticities ? chromaticities : chromaticities_of(primaries)) == srgb_chromaticities;
}

LightFunction ColourSpace::light() const {
  if (!is_full_range) return nullptr;
  if (gamma) return power(*gamma);
  switch (transfer) {
    case unspecified:
    case srgb_transfer: return power(2.4, 0.055, 12.92, 0.04045);
    case 1:  // BT.709, and the standards that took its curve.
    case 6:
    case 11:
    case 12:
    case 14:
    case 15: return power(1 / 0.45, 0.099296826809442, 4.5, 4.5 * 0.018053968510807);
    case 4: return power(2.2);
    case 5: return power(2.8);
    case 7: return power(1 / 0.45, 0.1115, 4, 0.0913);
    case 8: return power(1);
    case 9: return logarithmic(2);
    case 10: return logarithmic(2.5);
    case pq_transfer: return light_of_pq;
    case 17: return power(2.6);
    case hlg_transfer: return light_of_hlg;
    default: return nullptr;
  }
}

}  // namespace cudakit
