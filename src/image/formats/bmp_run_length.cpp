#include "image/formats/bmp_run_length.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace cudakit {
namespace {

enum Escape : unsigned { end_of_row, end_of_image, jump };

std::size_t literal_bytes(std::size_t pixels, unsigned bits) {
  return divide_up(pixels * bits, 16) * 2;
}

}  // namespace

std::size_t length_of_bmp_runs(Bytes data, unsigned bits) {
  for (std::size_t at = 2; at <= data.size(); at += 2) {
    const unsigned escape = data[at - 1];
    if (data[at - 2] > 0 || escape == end_of_row) continue;
    if (escape == end_of_image) return at;
    at += escape == jump ? 2 : literal_bytes(escape, bits);
  }
  return data.size();
}

Pixels expand_bmp_runs(Bytes data, ImageShape shape, unsigned bits, const ImageJob& job) {
  // Two bytes give at most 255 pixels. Jumps pass over more, but no large image is mostly those.
  const std::uint64_t pixels = std::uint64_t{shape.width} * shape.height;
  if (pixels > std::max<std::uint64_t>(1 << 24, 128 * data.size()))
    fail("the BMP is corrupt: {} bytes cannot hold {}x{} pixels", data.size(), shape.width,
         shape.height);
  Pixels indices = Pixels::allocate(shape, 8);
  std::ranges::fill(indices.samples.span(), 0);

  std::size_t x = 0;
  std::size_t y = 0;
  std::uint64_t given = 0;
  const auto take = [&](std::size_t size) {
    if (data.size() < size) fail("the BMP is cut short: its runs end before its last row does");
    return std::exchange(data, data.subspan(size)).first(size);
  };
  const auto put = [&](std::uint8_t index) {
    if (x < shape.width) {  // Some writers code a row's padding too.
      indices.row(y)[x++] = index;
      ++given;
    }
  };
  while (y < shape.height && (y + 1 < shape.height || x < shape.width)) {
    const Bytes code = take(2);
    if (code[0] > 0) {
      for (std::size_t k = 0; k < code[0]; ++k)
        put(packed_index(code.last(1), k % (8 / bits), bits));
    } else if (code[1] == end_of_row) {
      x = 0;
      ++y;
    } else if (code[1] == end_of_image) {
      break;
    } else if (code[1] == jump) {
      const Bytes by = take(2);
      x += by[0];
      y += by[1];
    } else {
      const Bytes literals = take(literal_bytes(code[1], bits));
      for (std::size_t k = 0; k < code[1]; ++k) put(packed_index(literals, k, bits));
    }
  }
  if (given < pixels)
    job.warn("its runs pass over some pixels, which take the palette's first colour");
  return indices;
}

}  // namespace cudakit
