// A tRNS chunk in a grey or RGB image names one colour as transparent. Brightening changes that
// colour, and can make others equal to it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "image/formats/png/document.hpp"
#include "image/pixels/pixels.hpp"

namespace cudakit::png {

class ColourKey {
 public:
  /// Nothing if the image has no key.
  static std::optional<ColourKey> of(const Document& document);

  /// Which pixels are transparent.
  [[nodiscard]] std::vector<bool> mask(const Pixels& pixels) const;
  /// Whether an opaque pixel and the key become one colour.
  [[nodiscard]] bool merges_with_any(const Pixels& pixels, const ToneTable& table) const;

  /// The key for the brightened image. With `merged`, one that no brightened pixel can have.
  [[nodiscard]] ColourKey after(const ToneTable& table, unsigned depth, bool merged) const;
  void paint(const Pixels& pixels, const std::vector<bool>& mask) const;
  [[nodiscard]] std::string chunk_data() const;

 private:
  unsigned channels_ = 0;
  std::array<unsigned, 3> samples_{};
};

}  // namespace cudakit::png
