// An animation stores only the part of each frame that changes. This puts whole frames together,
// for the stages that read a pixel's neighbours.
#pragma once

#include "image/pixels/pixels.hpp"

namespace cudakit {

/// How a stored frame goes on the canvas, and what becomes of it before the next.
struct Placement {
  enum class Disposal { keep, clear, restore };

  std::uint32_t x = 0;
  std::uint32_t y = 0;
  bool blends = false;
  Disposal disposal = Disposal::keep;
};

class AnimationCanvas {
 public:
  /// It starts transparent. Fails if so many whole frames would be far over `max_pixels`.
  AnimationCanvas(ImageShape shape, unsigned depth, std::size_t frames, std::uint64_t max_pixels);

  /// Returns the whole frame. `stored` has the canvas's colours, and may have alpha if that has.
  Pixels show(const Pixels& stored, const Placement& placement);

 private:
  void draw(const Pixels& stored, const Placement& placement, const Pixels& onto) const;

  Pixels canvas_;
};

}  // namespace cudakit
