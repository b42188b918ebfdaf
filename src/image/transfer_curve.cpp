#include "image/transfer_curve.hpp"

#include <array>
#include <cmath>

#include "base/byte_order.hpp"
#include "base/text/phrase.hpp"
#include "core/tone.hpp"

namespace cudakit {
namespace {

/// An ICC profile has a header, a count, and each tag's name, offset and size. Empty if absent.
Bytes find_tag(Bytes profile, std::string_view name) {
  constexpr std::size_t table = 132;
  if (profile.size() < table || text_of(profile.subspan(36, 4)) != "acsp") return {};
  const std::size_t end = table + std::size_t{12} * read_big(profile, table - 4, 4);
  for (std::size_t at = table; at < end && at + 12 <= profile.size(); at += 12) {
    const std::size_t offset = read_big(profile, at + 4, 4);
    const std::size_t size = read_big(profile, at + 8, 4);
    if (text_of(profile.subspan(at, 4)) == name && offset + size <= profile.size())
      return profile.subspan(offset, size);
  }
  return {};
}

// The light that a curve gives to the middle sample; NaN for a malformed one.

double middle_of_table(Bytes curve) {
  const std::size_t count = read_big(curve, 8, 4);
  if (curve.size() < 12 + 2 * count) return NAN;
  const auto entry = [&](std::size_t k) { return read_big(curve, 12 + 2 * k, 2); };
  if (count < 2) return std::pow(0.5, count == 0 ? 1 : entry(0) / 256.0);
  return (entry((count - 1) / 2) + entry(count / 2)) / (2 * 65535.0);
}

double middle_of_formula(Bytes curve) {
  constexpr std::array<std::size_t, 5> parameters_of_kind{1, 3, 4, 5, 7};
  const std::size_t kind = read_big(curve, 8, 2);
  if (kind >= parameters_of_kind.size() || curve.size() < 12 + 4 * parameters_of_kind[kind])
    return NAN;
  std::array<double, 7> parameters{1, 1};
  for (std::size_t k = 0; k < parameters_of_kind[kind]; ++k)
    parameters[k] = static_cast<std::int32_t>(read_big(curve, 12 + 4 * k, 4)) / 65536.0;
  const auto [g, a, b, c, d, e, f] = parameters;
  return 0.5 < d ? c * 0.5 + f : std::pow(a * 0.5 + b, g) + (kind == 2 ? c : e);
}

}  // namespace

std::string other_curve_of_gamma(std::string_view source, double gamma) {
  // sRGB's is 2.22 at the middle sample. This takes in Adobe RGB, and not 1.8 or 2.4.
  if (!std::isfinite(gamma) || std::abs(gamma - 2.22) < 0.12) return "";
  if (std::abs(gamma - 1) < 0.02) return fmt::format("{} says that they are linear", source);
  return fmt::format("{} gives them a gamma of {:.2g}", source, gamma);
}

std::string other_curve_of_code(std::string_view source, unsigned transfer) {
  switch (transfer) {
    case 2:  // Unspecified.
    case 4:  // A gamma of 2.2.
    case 13: return "";
    case 8: return other_curve_of_gamma(source, 1);
    case 16: return fmt::format("{} says that they are HDR (PQ)", source);
    case 18: return fmt::format("{} says that they are HDR (HLG)", source);
    default: return fmt::format("{} gives them transfer function {}", source, transfer);
  }
}

std::string other_curve_of_profile(Bytes icc_profile) {
  constexpr std::string_view source = "its ICC profile";
  if (const Bytes code = find_tag(icc_profile, "cicp"); code.size() >= 12)
    return other_curve_of_code(source, code[9]);
  for (const std::string_view name : {"gTRC", "kTRC"}) {
    const Bytes curve = find_tag(icc_profile, name);
    if (curve.size() < 12) continue;
    const double light =
        text_of(curve).starts_with("para") ? middle_of_formula(curve) : middle_of_table(curve);
    return other_curve_of_gamma(source, -std::log2(light));
  }
  return "";
}

bool is_grey_profile(Bytes icc_profile) {
  return icc_profile.size() >= 20 && text_of(icc_profile.subspan(16, 4)) == "GRAY";
}

std::optional<std::string> exposure_warning(const Metadata& metadata,
                                            const Adjustment& adjustment) {
  if (!has_stops(adjustment) || metadata.other_curve.empty()) return std::nullopt;
  return phrase("{} took the samples for sRGB, but {}, so the stops are not true ones",
                adjustment.exposure != 0 ? phrase("@exposure") : phrase("@lift"),
                metadata.other_curve);
}

}  // namespace cudakit
