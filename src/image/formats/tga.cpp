#include <algorithm>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "image/formats/raw_samples.hpp"
#include "image/metadata/orientation.hpp"

namespace cudakit {
namespace {

constexpr std::size_t header_size = 18;
constexpr std::size_t footer_size = 26;
constexpr unsigned run_length = 8;
enum Kind : unsigned { paletted = 1, colour, grey };

bool is_tga(Bytes file) {
  if (file.size() < header_size) return false;
  const unsigned kind = file[2] & ~run_length;
  const bool known_kind =
      file[1] == 1 ? kind == paletted : file[1] == 0 && (kind == colour || kind == grey);
  return known_kind && std::ranges::count(std::array{8, 15, 16, 24, 32}, file[16]) > 0 &&
         read_little(file, 12, 2) > 0 && read_little(file, 14, 2) > 0;
}

/// Only version 2 has one.
Bytes footer_of(Bytes file) {
  if (file.size() < header_size + footer_size) return {};
  const Bytes footer = file.last(footer_size);
  return text_of(footer.subspan(8)).starts_with("TRUEVISION-XFILE") ? footer : Bytes();
}

void add_pixels(Bytes file, std::uint64_t at, RawSamples& samples) {
  const std::uint64_t pixels = std::uint64_t{samples.shape.width} * samples.shape.height;
  if ((file[2] & run_length) == 0) return samples.add_run(file, at, pixels);
  for (std::uint64_t done = 0; done < pixels;) {
    require_length(file, static_cast<double>(at + 1));
    const std::uint64_t count = (file[at] & 0x7fU) + 1;
    const std::uint64_t stored = file[at] >= 0x80 ? 1 : count;
    samples.add_run(file, at + 1, stored);
    at += 1 + stored * samples.pixel_bytes;
    done += count;
  }
}

RawSamples locate_tga(Bytes file) {
  const unsigned kind = file[2] & ~run_length;
  const unsigned bits = file[kind == paletted ? 7 : 16];
  if (kind == grey ? bits != 8 && bits != 16 : bits != 24 && bits != 32) {
    fail("TGA with {}-bit colours is not supported; save it as PNG with another program", bits);
  }
  RawSamples samples{{read_little(file, 12, 2), read_little(file, 14, 2), bits / 8},
                     (file[16] + 7U) / 8};
  const std::uint64_t palette_at = header_size + file[0];
  const std::uint64_t entries = kind == paletted ? read_little(file, 5, 2) : 0;
  add_pixels(file, palette_at + entries * bits / 8, samples);
  const RawSamples::Run last = samples.runs.back();
  const std::size_t end = last.offset + last.pixels * samples.pixel_bytes;
  if (kind == paletted) {
    samples = {.shape = samples.shape, .pixel_bytes = bits / 8, .has_palette = true};
    samples.add_run(file, palette_at, entries);
  }
  if (footer_of(file).empty()) samples.trailer = file.subspan(end);
  return samples;
}

/// Calls `take` with the bytes of each pixel as stored, in a file that locate_tga() has passed.
template <class Take>
void for_each_stored(Bytes file, std::size_t at, std::uint64_t pixels, const Take& take) {
  const std::size_t size = (file[16] + 7U) / 8;
  const bool in_packets = (file[2] & run_length) != 0;
  for (std::uint64_t done = 0; done < pixels;) {
    const bool repeats = in_packets && file[at] >= 0x80;
    const std::uint64_t count = in_packets ? (file[at++] & 0x7fU) + 1 : pixels;
    for (std::uint64_t k = 0; k < count && done < pixels; ++k)
      take(done++, file.subspan(at + (repeats ? 0 : k * size), size));
    at += (repeats ? 1 : count) * size;
  }
}

Picture decode_tga(Bytes file, const RawSamples& samples, const ImageJob& /*job*/) {
  const ImageShape shape = samples.shape;
  const unsigned descriptor = file[17];
  if (descriptor >> 6 != 0) fail("a TGA with interleaved rows cannot be converted; write a .tga");
  const bool has_map = file[1] == 1;
  const std::size_t map_at = header_size + file[0];
  const std::size_t first_entry = read_little(file, 3, 2);
  const std::size_t entries = has_map ? read_little(file, 5, 2) : 0;

  Pixels pixels = Pixels::allocate(shape, 8);
  for_each_stored(file, map_at + entries * shape.channels, pixels.count(),
                  [&](std::uint64_t pixel, Bytes stored) {
                    if (has_map) {
                      const std::size_t entry = read_little(stored, 0, stored.size()) - first_entry;
                      if (entry >= entries)
                        fail("the TGA is corrupt: a pixel is not in the colour map");
                      stored = file.subspan(map_at + entry * shape.channels, shape.channels);
                    }
                    std::ranges::copy(stored, pixels.row(0) + pixel * shape.channels);
                  });
  swap_red_and_blue(pixels);
  // Many writers declare no alpha bits and store alpha all the same, so only zeros are padding.
  if (has_alpha(shape.channels) && (descriptor & 0x0f) == 0 && last_channel_is(pixels, 0))
    pixels = pixels.without_alpha();
  // EXIF's numbers for rows that start at the bottom left, bottom right, top left and top right.
  const unsigned orientation = std::array{4U, 3U, upright, 2U}[descriptor >> 4];
  return {orientation == upright ? std::move(pixels) : turned_upright(pixels, orientation)};
}

Metadata read_tga_metadata(Bytes file) {
  Metadata metadata;
  if (file[0] > 0) metadata.others.emplace_back("the image ID");
  const Bytes footer = footer_of(file);
  if (!footer.empty() && (read_little(footer, 0, 4) != 0 || read_little(footer, 4, 4) != 0))
    metadata.others.emplace_back("the extension and developer areas");
  return metadata;
}

}  // namespace

const ImageFormat tga_format =
    RawFile<tga_format, locate_tga, decode_tga, read_tga_metadata>::describe("TGA", ".tga", is_tga);

}  // namespace cudakit
