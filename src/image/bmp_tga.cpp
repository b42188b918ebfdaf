// BMP and TGA. stb_image does the decoding, but takes a cut file for a whole one with black rows,
// so their lengths are checked here.
#include <algorithm>
#include <cstdlib>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "base/stage.hpp"
#include "image/stb_codec.hpp"

namespace cudakit {
namespace {

constexpr std::size_t tga_header = 18;

void require_length(Bytes file, double needed) {
  if (static_cast<double>(file.size()) < needed) {
    fail("the file is cut short: its header needs {:.0f} bytes, and it has {}", needed,
         file.size());
  }
}

bool is_bmp(Bytes file) {
  return text_of(file).starts_with("BM");
}

ImageInfo probe_bmp(Bytes file) {
  require_length(file, 30);
  const bool oldest = read_little(file, 14, 4) == 12;
  const std::uint32_t width = read_little(file, 18, oldest ? 2 : 4);
  // A negative height means that the top row comes first.
  const std::int64_t signed_height =
      static_cast<std::int32_t>(oldest ? read_little(file, 20, 2) : read_little(file, 22, 4));
  const auto height = static_cast<std::uint32_t>(std::abs(signed_height));
  const std::uint32_t bits = read_little(file, oldest ? 24 : 28, 2);
  if (width == 0 || height == 0 || bits == 0) fail("the BMP header is corrupt");
  if (!oldest) {
    require_length(file, 34);
    const std::uint32_t compression = read_little(file, 30, 4);
    if (compression != 0 && compression != 3)
      fail("compressed BMP is not supported; convert it to PNG");
  }
  const std::uint64_t row = divide_up(std::uint64_t{width} * bits, 8);
  const std::uint64_t stride = divide_up(row, 4) * 4;
  require_length(file, read_little(file, 10, 4) + static_cast<double>(stride) * (height - 1) +
                           static_cast<double>(row));
  return {{width, height, bits == 32 ? 4U : 3U}};
}

bool is_tga(Bytes file) {
  if (file.size() < tga_header) return false;
  const unsigned kind = file[2] & ~8U;  // Bit 3 means run-length coding.
  const bool known_kind = file[1] == 1 ? kind == 1 : file[1] == 0 && (kind == 2 || kind == 3);
  return known_kind && std::ranges::count(std::array{8, 15, 16, 24, 32}, file[16]) > 0 &&
         read_little(file, 12, 2) > 0 && read_little(file, 14, 2) > 0;
}

ImageInfo probe_tga(Bytes file) {
  const ImageShape shape{read_little(file, 12, 2), read_little(file, 14, 2),
                         file[16] == 24 ? 3U : 4U};
  const std::uint64_t pixels = std::uint64_t{shape.width} * shape.height;
  const std::uint64_t pixel_bytes = divide_up(file[16], 8);
  std::uint64_t end = tga_header + file[0] +
                      std::uint64_t{file[1]} * read_little(file, 5, 2) * divide_up(file[7], 8);
  if ((file[2] & 8) == 0) {
    end += pixels * pixel_bytes;
  } else {
    for (std::uint64_t done = 0; done < pixels;) {
      require_length(file, static_cast<double>(end + 1));
      const std::uint64_t count = (file[end] & 0x7fU) + 1;
      end += 1 + (file[end] >= 0x80 ? 1 : count) * pixel_bytes;
      done += count;
    }
  }
  require_length(file, static_cast<double>(end));
  return {shape};
}

template <const ImageFormat& Format>
Rope encode(Picture picture, const ImageJob& job) {
  return stb_encode(Format, std::move(picture), job);
}

template <const ImageFormat& Format>
Rope brighten(Bytes file, const ImageJob& job) {
  job.log.warn_once(
      fmt::format("{} goes through stb_image, which expands palettes and 16-bit pixels, and drops "
                  "the resolution and other header fields",
                  Format.name));
  Picture picture =
      timed("decode", job.report.timing_ms.read, [&] { return stb_decode(file, job); });
  job.brighten(picture.pixels);
  const Stage stage("encode", job.report.timing_ms.write);
  return encode<Format>(std::move(picture), job);
}

}  // namespace

const ImageFormat bmp_format{.name = "BMP",
                             .extensions = {".bmp"},
                             .holds_alpha = true,
                             .recognises = is_bmp,
                             .probe = probe_bmp,
                             .brighten = brighten<bmp_format>,
                             .decode = stb_decode,
                             .encode = encode<bmp_format>};

const ImageFormat tga_format{.name = "TGA",
                             .extensions = {".tga"},
                             .holds_alpha = true,
                             .recognises = is_tga,
                             .probe = probe_tga,
                             .brighten = brighten<tga_format>,
                             .decode = stb_decode,
                             .encode = encode<tga_format>};

}  // namespace cudakit
