#include "image/formats/tiff/colours.hpp"

#include <algorithm>

namespace cudakit::tiff {
namespace {

/// All the reds, then the greens, then the blues.
struct Palette {
  explicit Palette(const Page& page) {
    const Field& field = *page.directory->find(TIFFTAG_COLORMAP);
    for (std::size_t k = 0; k < field.count(); ++k) entries.push_back(field.number(k));
    // The entries have 16 bits, but most hold 8: repeated, shifted, or wrongly left as they were.
    for (const unsigned each : {257U, 256U, 1U}) {
      const auto fits = [&](std::uint64_t entry) {
        return entry % each == 0 && entry / each < 256;
      };
      if (!std::ranges::all_of(entries, fits)) continue;
      depth = 8;
      scale = each;
      break;
    }
    for (std::uint64_t& entry : entries) entry /= scale;
  }

  std::vector<std::uint64_t> entries;
  unsigned depth = 16;
  unsigned scale = 1;
};

Pixels expand_palette(const Pixels& indices, const Page& page) {
  const Palette palette(page);
  const std::size_t size = palette.entries.size() / 3;
  Pixels picture = Pixels::allocate(picture_shape(page), palette.depth);
  for (std::size_t pixel = 0; pixel < picture.count(); ++pixel) {
    for (std::size_t k = 0; k < 3; ++k) {
      picture.set_sample(3 * pixel + k,
                         static_cast<unsigned>(palette.entries[k * size + indices.sample(pixel)]));
    }
  }
  return picture;
}

/// How one colour sample is stored.
struct Storage {
  Storage(const Pixels& stored, const Page& page)
      : max(stored.max_sample()),
        inverted_bits(page.photometric == PHOTOMETRIC_MINISWHITE ? max : 0),
        is_premultiplied(page.alpha == Alpha::premultiplied) {}

  [[nodiscard]] unsigned shown(unsigned sample, unsigned alpha) const {
    return (is_premultiplied ? unmultiplied(sample, alpha, max) : sample) ^ inverted_bits;
  }
  [[nodiscard]] unsigned stored(unsigned sample, unsigned alpha) const {
    sample ^= inverted_bits;
    return is_premultiplied ? (sample * alpha + max / 2) / max : sample;
  }

  unsigned max;
  unsigned inverted_bits;
  bool is_premultiplied;
};

}  // namespace

ImageShape picture_shape(const Page& page) {
  return {page.stored.width, page.stored.height,
          page.has_palette() ? 3 : page.stored.channels - page.other_channels()};
}

unsigned picture_depth(const Page& page) {
  return page.has_palette() ? Palette(page).depth : page.depth;
}

bool stores_picture(const Page& page) {
  return !page.has_palette() && page.photometric != PHOTOMETRIC_MINISWHITE &&
         page.alpha != Alpha::premultiplied && page.other_channels() == 0;
}

Pixels picture_of(const Pixels& stored, const Page& page) {
  if (page.has_palette()) return expand_palette(stored, page);
  Pixels picture = Pixels::allocate(picture_shape(page), page.depth);
  const Storage storage(stored, page);
  const unsigned colours = page.colours();
  for (std::size_t pixel = 0; pixel < picture.count(); ++pixel) {
    const std::size_t from = pixel * stored.shape.channels;
    const std::size_t to = pixel * picture.shape.channels;
    const unsigned alpha = page.alpha == Alpha::none ? 0 : stored.sample(from + colours);
    for (unsigned k = 0; k < colours; ++k)
      picture.set_sample(to + k, storage.shown(stored.sample(from + k), alpha));
    if (page.alpha != Alpha::none) picture.set_sample(to + colours, alpha);
  }
  return picture;
}

void store_picture(const Pixels& picture, const Pixels& stored, const Page& page) {
  const Storage storage(stored, page);
  const unsigned colours = page.colours();
  for (std::size_t pixel = 0; pixel < picture.count(); ++pixel) {
    const std::size_t from = pixel * picture.shape.channels;
    const std::size_t to = pixel * stored.shape.channels;
    const unsigned alpha = page.alpha == Alpha::none ? 0 : stored.sample(to + colours);
    if (storage.is_premultiplied && alpha == 0) continue;
    for (unsigned k = 0; k < colours; ++k) {
      if (picture.sample(from + k) != storage.shown(stored.sample(to + k), alpha))
        stored.set_sample(to + k, storage.stored(picture.sample(from + k), alpha));
    }
  }
}

Pixels palette_of(const Page& page) {
  const Palette palette(page);
  const auto size = static_cast<std::uint32_t>(palette.entries.size() / 3);
  Pixels row = Pixels::allocate({size, 1, 3}, palette.depth);
  for (std::size_t k = 0; k < 3 * row.count(); ++k)
    row.set_sample(k, static_cast<unsigned>(palette.entries[k % 3 * size + k / 3]));
  return row;
}

Field palette_field(const Pixels& entries, const Page& page) {
  Palette palette(page);
  for (std::size_t k = 0; k < 3 * entries.count(); ++k)
    palette.entries[k % 3 * entries.count() + k / 3] =
        std::uint64_t{entries.sample(k)} * palette.scale;
  return Field::of_numbers(TIFFTAG_COLORMAP, TIFF_SHORT, palette.entries,
                           page.directory->find(TIFFTAG_COLORMAP)->dialect);
}

}  // namespace cudakit::tiff
