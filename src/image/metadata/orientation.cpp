#include "image/metadata/orientation.hpp"

#include <algorithm>

#include "image/metadata/tiff_block.hpp"

namespace cudakit {
namespace {

std::optional<TiffBlock::Field> find_orientation(const TiffBlock& exif) {
  constexpr unsigned orientation_tag = 0x0112;
  return exif.find(exif.first_directory(), orientation_tag);
}

}  // namespace

unsigned orientation_in(Bytes exif) {
  const auto found = find_orientation(TiffBlock(exif));
  return found && found->value >= 1 && found->value <= 8 ? static_cast<unsigned>(found->value)
                                                         : upright;
}

void mark_upright(std::string& exif) {
  const TiffBlock tiff(bytes_of(exif));
  if (const auto found = find_orientation(tiff))
    exif.replace(found->value_at, found->value_size, tiff.encode(upright, found->value_size));
}

void unlink_thumbnail(std::string& exif) {
  const TiffBlock tiff(bytes_of(exif));
  if (tiff.directory_after(tiff.first_directory()) != 0)
    exif.replace(tiff.link_of(tiff.first_directory()), 4, 4, '\0');
}

Pixels turned_upright(const Pixels& stored, unsigned orientation) {
  const auto [width, height, channels] = stored.shape;
  const bool transposed = swaps_sides(orientation);
  const bool from_right = starts_at_right(orientation);
  const bool from_bottom = starts_at_bottom(orientation);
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
