#include "image/preview/font.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "base/text/text.hpp"

// Defined by cmake/Font.cmake.
extern "C" const unsigned char cudakit_font_regular[];
extern "C" const unsigned char cudakit_font_medium[];

namespace cudakit::sheet {
namespace {

constexpr int ellipsis = 0x2026;

std::vector<int> code_points(std::string_view valid_utf8) {
  std::vector<int> codes;
  for (const char letter : valid_utf8) {
    const auto byte = static_cast<unsigned char>(letter);
    const int marks = std::countl_one(byte);
    if (marks != 1) codes.push_back(0);
    codes.back() = codes.back() << 6 | (byte & (0x7f >> marks));
  }
  return codes;
}

}  // namespace

Font::Font(Weight weight, int size, Colour colour) : colour_(colour) {
  stbtt_InitFont(&font_, weight == Weight::medium ? cudakit_font_medium : cudakit_font_regular, 0);
  scale_ = stbtt_ScaleForMappingEmToPixels(&font_, static_cast<float>(size));
}

int Font::width_of(std::string_view text) const {
  return static_cast<int>(std::ceil(width_of(glyphs_of(text))));
}

void Font::write(Canvas& canvas, std::string_view text, int left, int baseline, int room) const {
  const Glyphs glyphs = shortened(glyphs_of(text), room);
  double pen = left;
  for (std::size_t i = 0; i < glyphs.size(); ++i) {
    draw(canvas, glyphs[i], pen, baseline);
    pen += advance(glyphs, i);
  }
}

Font::Glyphs Font::glyphs_of(std::string_view text) const {
  Glyphs glyphs;
  for (const int code : code_points(printable(text))) {
    if (const int glyph = stbtt_FindGlyphIndex(&font_, code); glyph != 0) {
      glyphs.push_back(glyph);
      continue;
    }
    // Empty boxes would make different names look the same.
    for (const char letter : fmt::format("\\u{{{:x}}}", code)) {
      glyphs.push_back(stbtt_FindGlyphIndex(&font_, letter));
    }
  }
  return glyphs;
}

Font::Glyphs Font::shortened(Glyphs glyphs, int room) const {
  if (width_of(glyphs) <= room) return glyphs;
  // The end of a path says the most, so it gets two thirds.
  const auto keeping = [&](std::ptrdiff_t count) {
    Glyphs kept(glyphs.begin(), glyphs.begin() + count / 3);
    kept.push_back(stbtt_FindGlyphIndex(&font_, ellipsis));
    kept.insert(kept.end(), glyphs.end() - (count - count / 3), glyphs.end());
    return kept;
  };
  std::ptrdiff_t fits = 0;
  for (std::ptrdiff_t too_many = std::ssize(glyphs); too_many - fits > 1;) {
    const std::ptrdiff_t count = (fits + too_many) / 2;
    (width_of(keeping(count)) <= room ? fits : too_many) = count;
  }
  return keeping(fits);
}

double Font::advance(const Glyphs& glyphs, std::size_t index) const {
  int units = 0;
  stbtt_GetGlyphHMetrics(&font_, glyphs[index], &units, nullptr);
  if (index + 1 < glyphs.size()) {
    units += stbtt_GetGlyphKernAdvance(&font_, glyphs[index], glyphs[index + 1]);
  }
  return units * double{scale_};
}

double Font::width_of(const Glyphs& glyphs) const {
  double width = 0;
  for (std::size_t i = 0; i < glyphs.size(); ++i) width += advance(glyphs, i);
  return width;
}

void Font::draw(Canvas& canvas, int glyph, double left, int baseline) const {
  const auto whole = static_cast<int>(std::floor(left));
  const auto shift = static_cast<float>(left - whole);
  int x0 = 0, y0 = 0, x1 = 0, y1 = 0;
  stbtt_GetGlyphBitmapBoxSubpixel(&font_, glyph, scale_, scale_, shift, 0, &x0, &y0, &x1, &y1);
  const Box box{whole + x0, baseline + y0, x1 - x0, y1 - y0};
  std::vector<unsigned char> ink(box.width * box.height);
  stbtt_MakeGlyphBitmapSubpixel(&font_, ink.data(), box.width, box.height, box.width, scale_,
                                scale_, shift, 0, glyph);
  canvas.paint(box, colour_, [&](int x, int y) { return ink[y * box.width + x] / 255.0; });
}

}  // namespace cudakit::sheet
