#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "image/pixels/pixels.hpp"

namespace cudakit::sheet {

using Colour = std::array<std::uint8_t, 3>;

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

struct Box {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;

  [[nodiscard]] int right() const { return left + width; }
  [[nodiscard]] int bottom() const { return top + height; }
  [[nodiscard]] Box grown(int by) const {
    return {left - by, top - by, width + 2 * by, height + 2 * by};
  }
};

inline Size size_of(const Pixels& image) {
  return {static_cast<int>(image.shape.width), static_cast<int>(image.shape.height)};
}

inline Pixels allocate(Size size, unsigned channels) {
  return Pixels::allocate(
      {static_cast<std::uint32_t>(size.width), static_cast<std::uint32_t>(size.height), channels},
      8);
}

/// 8-bit RGB to draw on. What falls outside it is left out.
class Canvas {
 public:
  Canvas(Size size, Colour background);

  /// `opacity(x, y)` counts from the box's corner, and is held to 0..1.
  template <class Opacity>
  void paint(Box box, Colour colour, Opacity opacity) {
    const Box visible = clipped(box);
    for (int y = visible.top; y < visible.bottom(); ++y) {
      for (int x = visible.left; x < visible.right(); ++x) {
        blend(x, y, colour, opacity(x - box.left, y - box.top));
      }
    }
  }

  void fill(Box box, Colour colour, int corner_radius = 0);
  /// `picture` is 8-bit RGB.
  void paste(const Pixels& picture, int left, int top);

  [[nodiscard]] Pixels finish() && { return std::move(pixels_); }

 private:
  [[nodiscard]] Box clipped(Box box) const;
  [[nodiscard]] std::uint8_t* at(int x, int y) const { return pixels_.row(y) + 3 * x; }
  void blend(int x, int y, Colour colour, double opacity);

  Pixels pixels_;
};

}  // namespace cudakit::sheet
