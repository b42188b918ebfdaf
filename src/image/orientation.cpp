#include "image/orientation.hpp"

#include <algorithm>

#include "base/byte_order.hpp"

namespace cudakit {
namespace {

bool is_big_endian(Bytes exif) {
  return text_of(exif).starts_with("MM");
}

/// The bytes of the tag's value; none if it is absent.
Bytes find_orientation(Bytes exif) {
  constexpr unsigned orientation_tag = 0x0112;
  constexpr unsigned long_type = 4;  // It should be a short, but readers take either.
  const auto read = [&](std::size_t at, std::size_t size) -> std::uint32_t {
    if (at + size > exif.size()) return 0;
    return is_big_endian(exif) ? read_big(exif, at, size) : read_little(exif, at, size);
  };
  if (read(2, 2) != 42) return {};
  const std::size_t directory = read(4, 4);
  for (std::size_t k = 0; k < read(directory, 2); ++k) {
    const std::size_t field = directory + 2 + 12 * k;
    if (read(field, 2) != orientation_tag) continue;
    const std::size_t size = read(field + 2, 2) == long_type ? 4 : 2;
    return field + 8 + size <= exif.size() ? exif.subspan(field + 8, size) : Bytes();
  }
  return {};
}

}  // namespace

unsigned orientation_in(Bytes exif) {
  const Bytes found = find_orientation(exif);
  const unsigned value = (is_big_endian(exif) ? read_big : read_little)(found, 0, found.size());
  return value >= 1 && value <= 8 ? value : upright;
}

void mark_upright(std::string& exif) {
  const Bytes bytes = bytes_of(exif);
  const Bytes found = find_orientation(bytes);
  if (found.empty()) return;
  std::string value = big_endian(upright, found.size());
  if (!is_big_endian(bytes)) std::ranges::reverse(value);
  std::ranges::copy(value, exif.begin() + (found.data() - bytes.data()));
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
