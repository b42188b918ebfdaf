#include "image/orientation.hpp"

#include <algorithm>

#include "base/byte_order.hpp"

namespace cudakit {

unsigned orientation_in(Bytes exif) {
  constexpr unsigned orientation_tag = 0x0112;
  constexpr unsigned long_type = 4;  // It should be a short, but readers take either.
  const bool big = text_of(exif).starts_with("MM");
  const auto read = [&](std::size_t at, std::size_t size) -> std::uint32_t {
    if (at + size > exif.size()) return 0;
    return big ? read_big(exif, at, size) : read_little(exif, at, size);
  };
  if (read(2, 2) != 42) return upright;
  const std::size_t directory = read(4, 4);
  for (std::size_t k = 0; k < read(directory, 2); ++k) {
    const std::size_t field = directory + 2 + 12 * k;
    if (read(field, 2) != orientation_tag) continue;
    const unsigned value = read(field + 8, read(field + 2, 2) == long_type ? 4 : 2);
    return value >= 1 && value <= 8 ? value : upright;
  }
  return upright;
}

Pixels turned_upright(const Pixels& stored, unsigned orientation) {
  const auto [width, height, channels] = stored.shape;
  const bool transposed = orientation >= 5;
  const bool from_right =
      orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Pixels turned = Pixels::allocate(transposed ? ImageShape{height, width, channels} : stored.shape,
                                   stored.depth);
  const std::size_t size = stored.pixel_bytes();
  for (std::size_t y = 0; y < height; ++y) {
    const std::uint8_t* row = stored.row(from_bottom ? height - 1 - y : y);
    for (std::size_t x = 0; x < width; ++x) {
      std::copy_n(row + (from_right ? width - 1 - x : x) * size, size,
                  transposed ? turned.row(x) + y * size : turned.row(y) + x * size);
    }
  }
  return turned;
}

}  // namespace cudakit
