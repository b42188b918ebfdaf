#include "image/heif/colour_codes.hpp"

#include <lcms2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "base/byte_order.hpp"
#include "base/shared_library.hpp"

namespace cudakit::heif {
namespace {

struct Lcms {
  SharedLibrary library{"liblcms2.so.2", "keeping its colours, which are not sRGB,", "liblcms2-2"};
  CUDAKIT_IMPORT(cmsBuildParametricToneCurve);
  CUDAKIT_IMPORT(cmsBuildTabulatedToneCurve16);
  CUDAKIT_IMPORT(cmsFreeToneCurve);
  CUDAKIT_IMPORT(cmsCreateRGBProfile);
  CUDAKIT_IMPORT(cmsCreateGrayProfile);
  CUDAKIT_IMPORT(cmsSetProfileVersion);
  CUDAKIT_IMPORT(cmsWriteRawTag);
  CUDAKIT_IMPORT(cmsSaveProfileToMem);
  CUDAKIT_IMPORT(cmsCloseProfile);
};

const Lcms& lcms() {
  static const Lcms loaded;
  return loaded;
}

// The light of an HDR signal, where 1 is the white of paper (ITU-R BT.2100 and BT.2408).

double light_of_pq(double signal) {
  const double root = std::pow(signal, 1 / 78.84375);
  const double ratio = std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root);
  return std::pow(ratio, 1 / 0.1593017578125) * 10000 / 203;
}

double light_of_hlg(double signal) {
  const double scene = signal <= 0.5
                           ? signal * signal / 3
                           : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
  return std::pow(scene, 1.2) * 1000 / 203;
}

/// A profile's curve ends at white, so brighter light is clipped.
cmsToneCurve* tabulated(double (*light)(double)) {
  std::array<cmsUInt16Number, 1024> table{};
  for (unsigned k = 0; k < table.size(); ++k)
    table[k] = static_cast<cmsUInt16Number>(std::lround(65535 * std::min(light(k / 1023.0), 1.0)));
  return lcms().cmsBuildTabulatedToneCurve16(nullptr, table.size(), table.data());
}

/// A power, with a straight part below `joint`.
cmsToneCurve* power(double gamma, double offset = 0, double slope = 1, double joint = 0) {
  const std::array parameters{gamma, 1 / (1 + offset), offset / (1 + offset), 1 / slope, joint};
  return lcms().cmsBuildParametricToneCurve(nullptr, 4, parameters.data());
}

cmsToneCurve* curve_of(heif_transfer_characteristics transfer) {
  switch (transfer) {
    case heif_transfer_characteristic_unspecified:
    case heif_transfer_characteristic_IEC_61966_2_1: return power(2.4, 0.055, 12.92, 0.04045);
    case heif_transfer_characteristic_ITU_R_BT_709_5:
    case heif_transfer_characteristic_ITU_R_BT_601_6:
    case heif_transfer_characteristic_IEC_61966_2_4:
    case heif_transfer_characteristic_ITU_R_BT_1361:
    case heif_transfer_characteristic_ITU_R_BT_2020_2_10bit:
    case heif_transfer_characteristic_ITU_R_BT_2020_2_12bit:
      return power(1 / 0.45, 0.099, 4.5, 0.081);
    case heif_transfer_characteristic_SMPTE_240M: return power(1 / 0.45, 0.1115, 4, 0.0913);
    case heif_transfer_characteristic_ITU_R_BT_470_6_System_M: return power(2.2);
    case heif_transfer_characteristic_ITU_R_BT_470_6_System_B_G: return power(2.8);
    case heif_transfer_characteristic_linear: return power(1);
    case heif_transfer_characteristic_ITU_R_BT_2100_0_PQ: return tabulated(light_of_pq);
    case heif_transfer_characteristic_ITU_R_BT_2100_0_HLG: return tabulated(light_of_hlg);
    default: return nullptr;
  }
}

cmsHPROFILE create_profile(const heif_color_profile_nclx& codes, cmsToneCurve* curve,
                           bool is_grey) {
  cmsCIExyY white{0.3127, 0.3290, 1};
  cmsCIExyYTRIPLE primaries{{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};
  if (codes.color_primaries != heif_color_primaries_unspecified) {
    white = {codes.color_primary_white_x, codes.color_primary_white_y, 1};
    primaries = {{codes.color_primary_red_x, codes.color_primary_red_y, 1},
                 {codes.color_primary_green_x, codes.color_primary_green_y, 1},
                 {codes.color_primary_blue_x, codes.color_primary_blue_y, 1}};
  }
  if (white.y <= 0) return nullptr;
  const std::array curves{curve, curve, curve};
  return is_grey ? lcms().cmsCreateGrayProfile(&white, curve)
                 : lcms().cmsCreateRGBProfile(&white, &primaries, curves.data());
}

}  // namespace

bool is_srgb(const heif_color_profile_nclx& codes) {
  return codes.color_primaries <= heif_color_primaries_unspecified &&
         (codes.transfer_characteristics == heif_transfer_characteristic_unspecified ||
          codes.transfer_characteristics == heif_transfer_characteristic_IEC_61966_2_1);
}

bool is_hdr(const heif_color_profile_nclx& codes) {
  return codes.transfer_characteristics == heif_transfer_characteristic_ITU_R_BT_2100_0_PQ ||
         codes.transfer_characteristics == heif_transfer_characteristic_ITU_R_BT_2100_0_HLG;
}

std::string profile_for(const heif_color_profile_nclx& codes, bool is_grey) {
  const Lcms& call = lcms();
  const std::unique_ptr<cmsToneCurve, decltype(call.cmsFreeToneCurve)> curve(
      curve_of(codes.transfer_characteristics), call.cmsFreeToneCurve);
  if (!curve) return "";
  const std::unique_ptr<void, decltype(call.cmsCloseProfile)> profile(
      create_profile(codes, curve.get(), is_grey), call.cmsCloseProfile);
  if (!profile) return "";
  if (is_hdr(codes) && !is_grey) {
    // The codes themselves, for viewers that show HDR: RGB, in the full range.
    const std::string tag = "cicp" + big_endian(0, 4) + big_endian(codes.color_primaries, 1) +
                            big_endian(codes.transfer_characteristics, 1) + big_endian(1, 2);
    call.cmsSetProfileVersion(profile.get(), 4.4);
    call.cmsWriteRawTag(profile.get(), cmsSigcicpTag, tag.data(),
                        static_cast<cmsUInt32Number>(tag.size()));
  }
  cmsUInt32Number size = 0;
  if (call.cmsSaveProfileToMem(profile.get(), nullptr, &size) == 0) return "";
  std::string bytes(size, '\0');
  if (call.cmsSaveProfileToMem(profile.get(), bytes.data(), &size) == 0) return "";
  // A fixed date of creation, so that every run writes the same bytes.
  return bytes.replace(24, 12, big_endian(2000, 2) + big_endian(0x10001, 4) + big_endian(0, 6));
}

}  // namespace cudakit::heif
