#include "image/metadata/icc.hpp"

#include <lcms2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "base/byte_order.hpp"
#include "base/shared_library.hpp"

namespace cudakit::icc {
namespace {

struct Lcms {
  SharedLibrary library{CUDAKIT_LCMS2_LIBRARY, "its colour profile", "liblcms2-2"};
  CUDAKIT_IMPORT(cmsBuildParametricToneCurve);
  CUDAKIT_IMPORT(cmsBuildTabulatedToneCurve16);
  CUDAKIT_IMPORT(cmsEvalToneCurveFloat);
  CUDAKIT_IMPORT(cmsFreeToneCurve);
  CUDAKIT_IMPORT(cmsCreateRGBProfile);
  CUDAKIT_IMPORT(cmsCreateGrayProfile);
  CUDAKIT_IMPORT(cmsCreateXYZProfile);
  CUDAKIT_IMPORT(cmsOpenProfileFromMem);
  CUDAKIT_IMPORT(cmsGetColorSpace);
  CUDAKIT_IMPORT(cmsGetPCS);
  CUDAKIT_IMPORT(cmsIsTag);
  CUDAKIT_IMPORT(cmsReadTag);
  CUDAKIT_IMPORT(cmsReadRawTag);
  CUDAKIT_IMPORT(cmsCreateTransform);
  CUDAKIT_IMPORT(cmsDoTransform);
  CUDAKIT_IMPORT(cmsDeleteTransform);
  CUDAKIT_IMPORT(cmsSetProfileVersion);
  CUDAKIT_IMPORT(cmsWriteRawTag);
  CUDAKIT_IMPORT(cmsSaveProfileToMem);
  CUDAKIT_IMPORT(cmsCloseProfile);
};

const Lcms& lcms() {
  static const Lcms loaded;
  return loaded;
}

using Profile = std::shared_ptr<void>;
using Curve = std::unique_ptr<cmsToneCurve, void (*)(cmsToneCurve*)>;

Profile owned(cmsHPROFILE profile) {
  return profile != nullptr ? Profile(profile, lcms().cmsCloseProfile) : nullptr;
}

/// A profile of tables has no curve of its own, so its greys are converted to see their light.
LightFunction light_by_transform(const Profile& profile, bool grey) {
  const Lcms& call = lcms();
  cmsHTRANSFORM made = call.cmsCreateTransform(
      profile.get(), grey ? TYPE_GRAY_DBL : TYPE_RGB_DBL, owned(call.cmsCreateXYZProfile()).get(),
      TYPE_XYZ_DBL, INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE | cmsFLAGS_NOCACHE);
  if (made == nullptr) return nullptr;
  return [transform = std::shared_ptr<void>(made, call.cmsDeleteTransform)](double signal) {
    const std::array colour{signal, signal, signal};
    cmsCIEXYZ light{};
    lcms().cmsDoTransform(transform.get(), colour.data(), &light, 1);
    return light.Y;
  };
}

Curve tabulated(const LightFunction& light) {
  std::array<cmsUInt16Number, 4096> table{};
  for (unsigned k = 0; k < table.size(); ++k) {
    table[k] =
        static_cast<cmsUInt16Number>(std::lround(65535 * std::clamp(light(k / 4095.0), 0.0, 1.0)));
  }
  return {lcms().cmsBuildTabulatedToneCurve16(nullptr, table.size(), table.data()),
          lcms().cmsFreeToneCurve};
}

Curve curve_for(const ColourSpace& space, const LightFunction& light) {
  // A profile's curve ends at the white of paper, which in HDR is 203 cd/m2 (ITU-R BT.2408).
  if (space.transfer == ColourSpace::pq_transfer)
    return tabulated([&](double signal) { return light(signal) * 10000 / 203; });
  if (space.transfer == ColourSpace::hlg_transfer)
    return tabulated([&](double signal) { return std::pow(light(signal), 1.2) * 1000 / 203; });
  if (!space.gamma && !space.has_srgb_curve()) return tabulated(light);
  const std::array parameters{space.gamma.value_or(2.4), 1 / 1.055, 0.055 / 1.055, 1 / 12.92,
                              0.04045};
  return {lcms().cmsBuildParametricToneCurve(nullptr, space.gamma ? 1 : 4, parameters.data()),
          lcms().cmsFreeToneCurve};
}

Profile create_profile(const Chromaticities& xy, const Curve& curve, bool grey) {
  if (!curve || xy[1] <= 0) return nullptr;
  const cmsCIExyY white{xy[0], xy[1], 1};
  const cmsCIExyYTRIPLE primaries{{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
  const std::array curves{curve.get(), curve.get(), curve.get()};
  return owned(grey ? lcms().cmsCreateGrayProfile(&white, curve.get())
                    : lcms().cmsCreateRGBProfile(&white, &primaries, curves.data()));
}

std::string saved(const Profile& profile) {
  cmsUInt32Number size = 0;
  if (!profile || lcms().cmsSaveProfileToMem(profile.get(), nullptr, &size) == 0) return "";
  std::string bytes(size, '\0');
  if (lcms().cmsSaveProfileToMem(profile.get(), bytes.data(), &size) == 0) return "";
  // A fixed date of creation, so that every run writes the same bytes.
  return bytes.replace(24, 12, big_endian(2000, 2) + big_endian(0x10001, 4) + big_endian(0, 6));
}

}  // namespace

bool is_grey(Bytes profile) {
  return profile.size() >= 20 && text_of(profile.subspan(16, 4)) == "GRAY";
}

LightFunction light_of(Bytes bytes) {
  const Lcms& call = lcms();
  const Profile profile =
      owned(call.cmsOpenProfileFromMem(bytes.data(), static_cast<cmsUInt32Number>(bytes.size())));
  if (!profile) return nullptr;
  // HDR has its true curve only as a code.
  if (std::array<std::uint8_t, 12> tag{};
      call.cmsReadRawTag(profile.get(), cmsSigcicpTag, tag.data(), tag.size()) >= tag.size()) {
    if (const ColourSpace codes{tag[8], tag[9]}; codes.is_hdr()) return codes.light();
  }
  const bool grey = is_grey(bytes);
  if (!grey && call.cmsGetColorSpace(profile.get()) != cmsSigRgbData) return nullptr;
  const auto* curve = static_cast<const cmsToneCurve*>(
      call.cmsReadTag(profile.get(), grey ? cmsSigGrayTRCTag : cmsSigGreenTRCTag));
  if (curve == nullptr || call.cmsGetPCS(profile.get()) != cmsSigXYZData ||
      call.cmsIsTag(profile.get(), cmsSigAToB0Tag) != 0)
    return light_by_transform(profile, grey);
  return [profile, curve](double signal) {
    return lcms().cmsEvalToneCurveFloat(curve, static_cast<float>(signal));
  };
}

std::string profile_for(const ColourSpace& space, bool grey) {
  const LightFunction light = space.light();
  const auto xy = space.chromaticities ? space.chromaticities : chromaticities_of(space.primaries);
  if (!light || !xy) return "";
  const Profile profile = create_profile(*xy, curve_for(space, light), grey);
  if (profile && space.is_hdr() && !grey) {
    // The codes themselves, for viewers that show HDR: RGB, in the full range.
    const std::string tag = "cicp" + big_endian(0, 4) + big_endian(space.primaries, 1) +
                            big_endian(space.transfer, 1) + big_endian(1, 2);
    lcms().cmsSetProfileVersion(profile.get(), 4.4);
    lcms().cmsWriteRawTag(profile.get(), cmsSigcicpTag, tag.data(),
                          static_cast<cmsUInt32Number>(tag.size()));
  }
  return saved(profile);
}

std::string profile_for(const LightFunction& light, bool grey) {
  return saved(create_profile(srgb_chromaticities, tabulated(light), grey));
}

}  // namespace cudakit::icc
