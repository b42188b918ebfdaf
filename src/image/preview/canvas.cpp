#include "image/preview/canvas.hpp"

#include <algorithm>
#include <cmath>

namespace cudakit::sheet {

Canvas::Canvas(Size size, Colour background) : pixels_(allocate(size, 3)) {
  fill({0, 0, size.width, size.height}, background);
}

void Canvas::fill(Box box, Colour colour, int corner_radius) {
  const auto rounded = [&](int x, int down) {
    const int across = corner_radius - std::min(x, box.width - 1 - x);
    return across <= 0 ? 1 : corner_radius + 0.5 - std::hypot(across - 0.5, down - 0.5);
  };
  const Box visible = clipped(box);
  const std::uint8_t* solid = nullptr;
  for (int y = visible.top; y < visible.bottom() && visible.width > 0; ++y) {
    const int down = corner_radius - std::min(y - box.top, box.bottom() - 1 - y);
    if (down <= 0 && solid != nullptr) {
      std::copy_n(solid, 3 * visible.width, at(visible.left, y));
      continue;
    }
    paint({box.left, y, box.width, 1}, colour,
          [&](int x, int /*y*/) { return down <= 0 ? 1 : rounded(x, down); });
    if (down <= 0) solid = at(visible.left, y);
  }
}

void Canvas::paste(const Pixels& picture, int left, int top) {
  const Size size = size_of(picture);
  const Box visible = clipped({left, top, size.width, size.height});
  if (visible.width <= 0) return;
  for (int y = visible.top; y < visible.bottom(); ++y) {
    std::copy_n(picture.row(y - top) + 3 * (visible.left - left), 3 * visible.width,
                at(visible.left, y));
  }
}

Box Canvas::clipped(Box box) const {
  const Size size = size_of(pixels_);
  const int left = std::max(box.left, 0);
  const int top = std::max(box.top, 0);
  return {left, top, std::min(box.right(), size.width) - left,
          std::min(box.bottom(), size.height) - top};
}

void Canvas::blend(int x, int y, Colour colour, double opacity) {
  std::uint8_t* pixel = at(x, y);
  if (opacity >= 1) {
    std::ranges::copy(colour, pixel);
  } else if (opacity > 0) {
    for (std::size_t c = 0; c < colour.size(); ++c) {
      pixel[c] = static_cast<std::uint8_t>(std::lround(std::lerp(pixel[c], colour[c], opacity)));
    }
  }
}

}  // namespace cudakit::sheet
