// How an image's samples stand for light.
#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <vector>

namespace cudakit {

/// The light, from 0 to 1, of each sample value of one depth.
struct SampleLights {
  std::vector<double> of;
  std::vector<double> limits;  ///< The least light that rounds to a greater value.
};

/// Between a signal, which is a sample over its largest value, and linear light. Both run from 0 to
/// 1, and the curve goes on above that. Any thread may use it.
class TransferCurve {
 public:
  static const TransferCurve& srgb();
  /// Tabulates `light`, which must be greater at 1 than at 0. Its scale does not matter.
  explicit TransferCurve(const std::function<double(double)>& light);

  [[nodiscard]] double light(double signal) const;
  [[nodiscard]] double signal(double light) const;
  [[nodiscard]] const SampleLights& lights(unsigned depth) const;

 private:
  TransferCurve() = default;

  std::vector<double> table_;  ///< Empty for sRGB, which has its formulas.
  double gamma_ = 1;           ///< Of the part above 1.
  mutable std::array<SampleLights, 17> lights_;
  mutable std::array<std::once_flag, 17> made_;
};

}  // namespace cudakit
