#include "image/formats/tiff/no_data.hpp"

#include <charconv>
#include <cmath>

#include "image/formats/tiff/tags.hpp"

namespace cudakit::tiff {

std::optional<unsigned> no_data_value(const Page& page) {
  std::string_view text = text_of(page.directory->value(no_data_tag));
  text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
  double value = -1;
  std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_a_sample = value >= 0 && value < 1U << page.depth && value == std::floor(value);
  if (!is_a_sample || page.has_palette()) return std::nullopt;
  return static_cast<unsigned>(value);
}

void keep_no_data(const Pixels& before, const Pixels& after, const Page& page, unsigned value) {
  for (std::size_t pixel = 0; pixel < after.count(); ++pixel) {
    for (unsigned colour = 0; colour < page.colours(); ++colour) {
      const std::size_t i = pixel * after.shape.channels + colour;
      const unsigned old = before.sample(i);
      if (old == value) {
        after.set_sample(i, value);
      } else if (after.sample(i) == value) {
        after.set_sample(i, old < value ? value - 1 : value + 1);
      }
    }
  }
}

Pixels with_no_data_hidden(const Pixels& picture, const Pixels& stored, const Page& page,
                           unsigned value) {
  const unsigned colours = page.colours();
  Pixels shown =
      Pixels::allocate({picture.shape.width, picture.shape.height, colours + 1}, picture.depth);
  for (std::size_t pixel = 0; pixel < picture.count(); ++pixel) {
    const std::size_t from = pixel * picture.shape.channels;
    const std::size_t to = pixel * shown.shape.channels;
    bool has_data = false;
    for (unsigned colour = 0; colour < colours; ++colour) {
      has_data |= stored.sample(pixel * stored.shape.channels + colour) != value;
      shown.set_sample(to + colour, picture.sample(from + colour));
    }
    const unsigned alpha =
        page.alpha == Alpha::none ? picture.max_sample() : picture.sample(from + colours);
    shown.set_sample(to + colours, has_data ? alpha : 0);
  }
  return shown;
}

}  // namespace cudakit::tiff
