#include "image/formats/png/colour_key.hpp"

#include <algorithm>

#include "base/byte_order.hpp"

namespace cudakit::png {

std::optional<ColourKey> ColourKey::of(const Document& document) {
  const Layout& layout = document.layout();
  const auto data = document.find("tRNS");
  ColourKey key;
  key.channels_ = layout.shape.channels;
  // Decoders ignore a tRNS of the wrong size, or beside an alpha channel.
  if (!data || document.has_palette || has_alpha(key.channels_) ||
      data->size() != std::size_t{2} * key.channels_) {
    return std::nullopt;
  }
  for (std::size_t k = 0; k < key.channels_; ++k) {
    key.samples_[k] = read_big(*data, 2 * k, 2) & ((1U << layout.depth) - 1);
  }
  return key;
}

std::vector<bool> ColourKey::mask(const Pixels& pixels) const {
  std::vector<bool> transparent(pixels.count());
  for (std::size_t pixel = 0; pixel < pixels.count(); ++pixel) {
    bool same = true;
    for (unsigned k = 0; k < channels_; ++k)
      same &= pixels.sample(pixel * channels_ + k) == samples_[k];
    transparent[pixel] = same;
  }
  return transparent;
}

bool ColourKey::merges_with_any(const Pixels& pixels, const ToneTable& table) const {
  const std::vector<bool> transparent = mask(pixels);
  for (std::size_t pixel = 0; pixel < pixels.count(); ++pixel) {
    bool merges = !transparent[pixel];
    for (unsigned k = 0; k < channels_; ++k)
      merges &= table[pixels.sample(pixel * channels_ + k)] == table[samples_[k]];
    if (merges) return true;
  }
  return false;
}

ColourKey ColourKey::after(const ToneTable& table, unsigned depth, bool merged) const {
  ColourKey key = *this;
  for (unsigned& sample : key.samples_) sample = table[sample];
  if (!merged) return key;
  // A table that sends two values to one must leave another out, so a free key always exists. The
  // nearest looks best in a viewer that ignores transparency.
  std::vector<bool> reached(std::size_t{1} << depth);
  for (unsigned value = 0; value < reached.size(); ++value) reached[table[value]] = true;
  const unsigned wanted = key.samples_[0];
  for (unsigned distance = 1; distance < reached.size(); ++distance) {
    for (const unsigned candidate : {wanted - distance, wanted + distance}) {
      if (candidate >= reached.size() || reached[candidate]) continue;
      key.samples_[0] = candidate;
      return key;
    }
  }
  return key;
}

void ColourKey::paint(const Pixels& pixels, const std::vector<bool>& mask) const {
  for (std::size_t pixel = 0; pixel < pixels.count(); ++pixel) {
    for (unsigned k = 0; mask[pixel] && k < channels_; ++k)
      pixels.set_sample(pixel * channels_ + k, samples_[k]);
  }
}

std::string ColourKey::chunk_data() const {
  std::string data;
  for (unsigned k = 0; k < channels_; ++k) data += big_endian(samples_[k], 2);
  return data;
}

}  // namespace cudakit::png
