#include "pixel/copies.hpp"

#include "image/metadata/orientation.hpp"
#include "image/pixels/edit.hpp"
#include "image/pixels/reference.hpp"

namespace cudakit::pixel {

// The stage takes samples of 8 or 16 bits.
bool Flatten::plan(const Edit& edit, Step& step) {
  step.task.out.shape = edit.delivery.flattened(step.task.in.shape);
  const Rgb colour = edit.delivery.background.value_or(Rgb{});
  const unsigned scale = step.task.in.max_sample() / 255;
  step.set(Settings{{scale * colour[0], scale * colour[1], scale * colour[2]}});
  return step.task.out.shape != step.task.in.shape;
}

std::string Flatten::check(const Edit& edit, const Pixels& in, const Pixels& out) {
  const Rgb background = edit.delivery.background.value_or(Rgb{});
  const double max = in.max_sample();
  return find_unexpected(out, [&](std::size_t x, std::size_t y) {
    const double opacity = in.at(x, y, in.shape.channels - 1) / max;
    std::array<Expected, 4> pixel{};
    for (unsigned c = 0; c < 3; ++c) {
      pixel[c].least = pixel[c].most =
          std::lerp(background[c] * max / 255, 1.0 * in.colour(x, y)[c], opacity);
    }
    return pixel;
  });
}

bool Turn::plan(const Edit& edit, Step& step) {
  const unsigned orientation = edit.delivery.orientation;
  const bool transposed = swaps_sides(orientation);
  if (transposed) std::swap(step.task.out.shape.width, step.task.out.shape.height);
  step.set(Settings{transposed, starts_at_right(orientation), starts_at_bottom(orientation)});
  return orientation != upright;
}

std::string Turn::check(const Edit& edit, const Pixels& in, const Pixels& out) {
  const Pixels turned = turned_upright(in, edit.delivery.orientation);
  return find_unexpected(out,
                         [&](std::size_t x, std::size_t y) { return the_same_as(turned, x, y); });
}

bool Miniature::plan(const Edit& edit, Step& step) {
  constexpr unsigned most_cells = 128;
  const ImageShape cells = Delivery{.max_size = most_cells}.shrunk(step.task.in.shape);
  step.task.out.shape = {2 * cells.width, 2 * cells.height, cells.channels};
  return edit.takes_miniature;
}

std::string Miniature::check(const Edit& /*edit*/, const Pixels& in, const Pixels& out) {
  const auto source = [](std::size_t k, std::size_t size, std::size_t length, std::size_t offset) {
    const std::size_t first = (k / 2 * 256 + offset % 256) * length / (size / 2 * 256);
    return k % 2 == 0           ? first
           : first + 2 < length ? first + 2
                                : std::max<std::size_t>(first, 2) - 2;
  };
  return find_unexpected(out, [&](std::size_t x, std::size_t y) {
    const unsigned offsets = scatter(static_cast<unsigned>(y / 2 * out.shape.width + x / 2 + 1));
    return the_same_as(in, source(x, out.shape.width, in.shape.width, offsets),
                       source(y, out.shape.height, in.shape.height, offsets >> 8));
  });
}

}  // namespace cudakit::pixel
