#include "image/pixels/animation.hpp"

#include "base/errors.hpp"

namespace cudakit {

AnimationCanvas::AnimationCanvas(ImageShape shape, unsigned depth, std::size_t frames,
                                 std::uint64_t max_pixels) {
  constexpr unsigned allowance = 4;
  if (area_of(shape) / allowance > max_pixels / frames) {
    fail("its {} whole frames of {}x{} are over {} times the limit of {} pixels; raise @max_pixels",
         frames, shape.width, shape.height, allowance, max_pixels);
  }
  canvas_ = Pixels::allocate(shape, depth);
  std::ranges::fill(canvas_.samples.span(), 0);
}

Pixels AnimationCanvas::show(const Pixels& stored, const Placement& placement) {
  Pixels shown = canvas_.copy();
  draw(stored, placement, shown);
  if (placement.disposal == Placement::Disposal::restore) return shown;
  const std::size_t start = placement.x * canvas_.pixel_bytes();
  const std::size_t size = stored.shape.width * canvas_.pixel_bytes();
  for (std::size_t y = placement.y; y < placement.y + stored.shape.height; ++y) {
    if (placement.disposal == Placement::Disposal::clear) {
      std::fill_n(canvas_.row(y) + start, size, 0);
    } else {
      std::copy_n(shown.row(y) + start, size, canvas_.row(y) + start);
    }
  }
  return shown;
}

void AnimationCanvas::draw(const Pixels& stored, const Placement& placement,
                           const Pixels& onto) const {
  const unsigned channels = canvas_.shape.channels;
  const unsigned colours = colour_channels(channels);
  const std::uint64_t max = canvas_.max_sample();
  for (std::size_t y = 0; y < stored.shape.height; ++y) {
    for (std::size_t x = 0; x < stored.shape.width; ++x) {
      const std::size_t at = ((placement.y + y) * onto.shape.width + placement.x + x) * channels;
      const std::uint64_t alpha = has_alpha(stored.shape.channels) ? stored.at(x, y, colours) : max;
      // The weights of the new colour and of the old, which sum to the new alpha times `max`.
      const std::uint64_t over = alpha * max;
      const std::uint64_t under =
          placement.blends && has_alpha(channels) ? onto.sample(at + colours) * (max - alpha) : 0;
      for (unsigned c = 0; c < colours; ++c) {
        const std::uint64_t mixed = over * stored.at(x, y, c) + under * onto.sample(at + c);
        onto.set_sample(at + c, under == 0 ? stored.at(x, y, c)
                                           : static_cast<unsigned>((mixed + (over + under) / 2) /
                                                                   (over + under)));
      }
      if (has_alpha(channels))
        onto.set_sample(at + colours, static_cast<unsigned>((over + under + max / 2) / max));
    }
  }
}

}  // namespace cudakit
