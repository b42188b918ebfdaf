// Colours that a file names without a profile: by the codes of ITU-T H.273, or by a gamma.
#pragma once

#include <array>
#include <functional>
#include <optional>

namespace cudakit {

/// The x and y of white, red, green and blue.
using Chromaticities = std::array<double, 8>;
constexpr Chromaticities srgb_chromaticities{0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};

/// Nothing for a code that has none.
std::optional<Chromaticities> chromaticities_of(unsigned primaries);

/// The light of a signal from 0 to 1.
using LightFunction = std::function<double(double)>;

struct ColourSpace {
  static constexpr unsigned unspecified = 2;
  static constexpr unsigned srgb_transfer = 13;
  static constexpr unsigned pq_transfer = 16;
  static constexpr unsigned hlg_transfer = 18;

  unsigned primaries = unspecified;
  unsigned transfer = unspecified;
  bool is_full_range = true;
  // Either stands in place of its code.
  std::optional<Chromaticities> chromaticities{};
  std::optional<double> gamma{};

  [[nodiscard]] bool has_srgb_curve() const {
    return !gamma && is_full_range && (transfer == unspecified || transfer == srgb_transfer);
  }
  /// Then it needs no profile.
  [[nodiscard]] bool is_srgb() const;
  [[nodiscard]] bool is_hdr() const { return transfer == pq_transfer || transfer == hlg_transfer; }
  /// Null for a curve that cudakit does not know.
  [[nodiscard]] LightFunction light() const;
};

}  // namespace cudakit
