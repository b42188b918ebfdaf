#include <algorithm>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "image/raw_samples.hpp"

namespace cudakit {
namespace {

constexpr std::size_t header_size = 18;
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

RawSamples locate(Bytes file) {
  const unsigned kind = file[2] & ~run_length;
  const unsigned bits = file[kind == paletted ? 7 : 16];
  if (kind == grey ? bits != 8 && bits != 16 : bits != 24 && bits != 32) {
    fail("TGA with {}-bit colours is not supported; convert it to PNG", bits);
  }
  RawSamples samples{{read_little(file, 12, 2), read_little(file, 14, 2), bits / 8},
                     (file[16] + 7U) / 8};
  const std::uint64_t palette_at = header_size + file[0];
  const std::uint64_t entries = kind == paletted ? read_little(file, 5, 2) : 0;
  add_pixels(file, palette_at + entries * bits / 8, samples);
  if (kind == paletted) {
    samples = {samples.shape, bits / 8};
    samples.add_run(file, palette_at, entries);
  }
  if ((file[17] & 0x10) != 0) samples.quirk = "its rows run from right to left";
  return samples;
}

}  // namespace

const ImageFormat tga_format = raw_format<locate, tga_format>("TGA", ".tga", is_tga);

}  // namespace cudakit
