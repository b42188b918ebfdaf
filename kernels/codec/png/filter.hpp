// PNG's row filters. A filtered byte is the byte minus a prediction from its neighbours.
#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace cudakit {

enum class Filter : std::uint8_t { none, sub, up, average, paeth };
constexpr unsigned filter_count = 5;

/// The same byte of the pixels to the left, above, and above that; 0 outside the image.
struct Neighbours {
  int left;
  int above;
  int corner;
};

CUDAKIT_HOST_DEVICE inline int magnitude(int value) {
  return value < 0 ? -value : value;
}

/// The neighbour nearest to left + above - corner.
CUDAKIT_HOST_DEVICE inline int paeth(Neighbours near) {
  const int from_left = magnitude(near.above - near.corner);
  const int from_above = magnitude(near.left - near.corner);
  const int from_corner = magnitude(near.left + near.above - 2 * near.corner);
  if (from_left <= from_above && from_left <= from_corner) return near.left;
  return from_above <= from_corner ? near.above : near.corner;
}

CUDAKIT_HOST_DEVICE inline int predict(Filter filter, Neighbours near) {
  // Selections, not a switch: the lanes of a warp each have a filter of their own.
  int prediction = filter == Filter::sub ? near.left : 0;
  prediction = filter == Filter::up ? near.above : prediction;
  prediction = filter == Filter::average ? (near.left + near.above) >> 1 : prediction;
  return filter == Filter::paeth ? paeth(near) : prediction;
}

/// A row takes the filter with the least sum of these, the first of them on a tie.
CUDAKIT_HOST_DEVICE inline unsigned filter_cost(int byte, int prediction) {
  return static_cast<unsigned>(magnitude(static_cast<std::int8_t>(byte - prediction)));
}

}  // namespace cudakit
