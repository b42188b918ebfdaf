#include <algorithm>
#include <cstdlib>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "image/raw_samples.hpp"

namespace cudakit {
namespace {

enum Method : std::uint32_t { plain, run_length_8, run_length_4, bit_fields };

bool is_bmp(Bytes file) {
  return text_of(file).starts_with("BM");
}

struct Header {
  std::uint64_t size;  ///< With the file header.
  bool is_os2;
  std::uint32_t width;
  std::uint32_t height;
  std::uint32_t bits;
  std::uint32_t method;
  std::uint64_t pixels_at;
};

Header read_header(Bytes file) {
  require_length(file, 26);
  const std::uint64_t size = std::uint64_t{14} + read_little(file, 14, 4);
  const bool os2 = size == 26;
  if (!os2 && size < 54) fail("the BMP header is corrupt");
  require_length(file, static_cast<double>(size));
  // A negative height means that the top row comes first.
  const std::int64_t height =
      static_cast<std::int32_t>(os2 ? read_little(file, 20, 2) : read_little(file, 22, 4));
  const Header header{size,
                      os2,
                      read_little(file, 18, os2 ? 2 : 4),
                      static_cast<std::uint32_t>(std::abs(height)),
                      read_little(file, os2 ? 24 : 28, 2),
                      os2 ? plain : read_little(file, 30, 4),
                      read_little(file, 10, 4)};
  if (header.width == 0 || height == 0 || header.bits == 0 || header.pixels_at < size)
    fail("the BMP header is corrupt");
  return header;
}

bool has_whole_bytes(Bytes file, const Header& header) {
  if (header.method == plain) return header.bits == 24 || header.bits == 32;
  require_length(file, 66);
  return header.method == bit_fields && header.bits == 32 && read_little(file, 58, 4) == 0xff00 &&
         (read_little(file, 54, 4) ^ read_little(file, 62, 4)) == 0xff00ff;
}

RawSamples locate(Bytes file) {
  const Header header = read_header(file);
  RawSamples samples{{header.width, header.height, header.bits == 32 ? 4U : 3U}};
  const std::uint64_t row = divide_up(std::uint64_t{header.width} * header.bits, 8);
  const std::uint64_t stride = divide_up(row, 4) * 4;
  const bool run_length = header.method == run_length_8 || header.method == run_length_4;
  require_length(file, static_cast<double>(header.pixels_at) +
                           (run_length ? read_little(file, 34, 4)
                                       : static_cast<double>(stride) * (header.height - 1) +
                                             static_cast<double>(row)));

  if (header.bits <= 8 && header.method <= run_length_4) {
    samples.pixel_bytes = header.is_os2 ? 3 : 4;
    const std::uint64_t room = (header.pixels_at - header.size) / samples.pixel_bytes;
    const std::uint64_t declared = header.is_os2 ? 0 : read_little(file, 46, 4);
    if (room == 0) fail("the BMP has no palette");
    samples.add_run(file, header.size,
                    std::min(room, declared != 0 ? declared : 1U << header.bits));
    if (header.is_os2) samples.quirk = "it is an OS/2 BMP with a palette";
    return samples;
  }
  if (!has_whole_bytes(file, header)) {
    fail("BMP of {} bits and compression method {} is not supported; convert it to PNG",
         header.bits, header.method);
  }
  samples.pixel_bytes = header.bits / 8;
  for (std::uint64_t y = 0; y < header.height; ++y)
    samples.add_run(file, header.pixels_at + y * stride, header.width);
  return samples;
}

}  // namespace

const ImageFormat bmp_format = raw_format<locate, bmp_format>("BMP", ".bmp", is_bmp);

}  // namespace cudakit
