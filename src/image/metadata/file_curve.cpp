#include "image/metadata/file_curve.hpp"

#include <cmath>
#include <map>

#include "base/errors.hpp"
#include "image/metadata/icc.hpp"

namespace cudakit {
namespace {

using SharedCurve = std::shared_ptr<const TransferCurve>;

/// Most profiles hold sRGB's curve, rounded in one way or another. They all get the same pixels.
SharedCurve unless_srgb(const LightFunction& light) {
  constexpr double tolerance = 0.1;  // In 8-bit steps.
  if (!light || !std::isfinite(light(1) - light(0)) || light(1) <= light(0)) return nullptr;
  for (unsigned sample = 0; sample <= 255; ++sample) {
    if (std::abs(255 * TransferCurve::srgb().signal(light(sample / 255.0)) - sample) > tolerance)
      return std::make_shared<TransferCurve>(light);
  }
  return nullptr;
}

/// A batch has few curves, and each takes milliseconds to tabulate.
SharedCurve cached(const std::string& key, const std::function<LightFunction()>& find_light) {
  constexpr std::size_t most_curves = 16;
  static std::mutex mutex;
  static std::map<std::string, SharedCurve> curves;
  const std::scoped_lock lock(mutex);
  if (const auto known = curves.find(key); known != curves.end()) return known->second;
  if (curves.size() == most_curves) curves.clear();
  return curves.emplace(key, unless_srgb(find_light())).first->second;
}

}  // namespace

SharedCurve curve_of(const Metadata& metadata) {
  if (const std::optional<ColourSpace>& space = metadata.colour_space) {
    if (space->has_srgb_curve()) return nullptr;
    if (!space->light()) {
      fail("cudakit cannot decode its light (transfer function {}{}); use @factor or @gamma",
           space->transfer, space->is_full_range ? "" : ", in a narrow range");
    }
    return cached(fmt::format("{} {}", space->transfer, space->gamma.value_or(0)),
                  [&] { return space->light(); });
  }
  const std::string& profile = metadata.icc_profile;
  if (profile.empty()) return nullptr;
  return cached(profile, [&] { return icc::light_of(bytes_of(profile)); });
}

}  // namespace cudakit
