#pragma once

#include <stb/stb_truetype.h>

#include <string_view>
#include <vector>

#include "image/preview/canvas.hpp"

namespace cudakit::sheet {

enum class Weight { regular, medium };

/// Sets single lines of any bytes. What is not printable, or not in the font, shows as an escape.
class Font {
 public:
  /// `size` is the em, in pixels.
  Font(Weight weight, int size, Colour colour);

  [[nodiscard]] int width_of(std::string_view text) const;
  /// Text that is wider than `room` loses its middle.
  void write(Canvas& canvas, std::string_view text, int left, int baseline, int room) const;

 private:
  using Glyphs = std::vector<int>;

  [[nodiscard]] Glyphs glyphs_of(std::string_view text) const;
  [[nodiscard]] Glyphs shortened(Glyphs glyphs, int room) const;
  [[nodiscard]] double advance(const Glyphs& glyphs, std::size_t index) const;
  [[nodiscard]] double width_of(const Glyphs& glyphs) const;
  void draw(Canvas& canvas, int glyph, double left, int baseline) const;

  stbtt_fontinfo font_{};
  float scale_ = 0;
  Colour colour_;
};

}  // namespace cudakit::sheet
