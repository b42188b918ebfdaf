#include <algorithm>
#include <cstdlib>

#include "base/byte_order.hpp"
#include "base/errors.hpp"
#include "image/formats/bmp_run_length.hpp"
#include "image/formats/raw_samples.hpp"

namespace cudakit {
namespace {

enum Method : std::uint32_t { plain, run_length_8, run_length_4, bit_fields };

constexpr std::size_t file_size_at = 2;

bool is_bmp(Bytes file) {
  // Two letters are a weak sign, so the header's size must be a possible one too.
  return text_of(file).starts_with("BM") && (file.size() < 18 || read_little(file, 14, 4) < 256);
}

struct Header {
  std::uint64_t size;  ///< With the file header.
  bool is_os2;
  std::uint32_t width;
  std::uint32_t height;
  std::uint32_t bits;
  std::uint32_t method;
  std::uint64_t pixels_at;
  bool top_row_first;

  [[nodiscard]] bool is_run_length() const {
    return method == run_length_8 || method == run_length_4;
  }
  [[nodiscard]] std::uint64_t row_bytes() const {
    return divide_up(std::uint64_t{width} * bits, 8);
  }
  [[nodiscard]] std::uint64_t stride() const { return divide_up(row_bytes(), 4) * 4; }
  /// Where the row that is `y` from the top comes in the file.
  [[nodiscard]] std::size_t place_of(std::size_t y) const {
    return top_row_first ? y : height - 1 - y;
  }
};

Header read_header(Bytes file) {
  require_length(file, 26);
  const std::uint64_t size = std::uint64_t{14} + read_little(file, 14, 4);
  const bool os2 = size == 26;
  if (!os2 && size < 54) fail("the BMP header is corrupt");
  require_length(file, static_cast<double>(size));
  const std::int64_t height =
      static_cast<std::int32_t>(os2 ? read_little(file, 20, 2) : read_little(file, 22, 4));
  const Header header{size,
                      os2,
                      read_little(file, 18, os2 ? 2 : 4),
                      static_cast<std::uint32_t>(std::abs(height)),
                      read_little(file, os2 ? 24 : 28, 2),
                      os2 ? plain : read_little(file, 30, 4),
                      read_little(file, 10, 4),
                      height < 0};
  if (header.width == 0 || height == 0 || header.bits == 0 || header.pixels_at < size)
    fail("the BMP header is corrupt");
  return header;
}

bool has_whole_bytes(Bytes file, const Header& header) {
  if (header.method == plain) return header.bits == 24 || header.bits == 32;
  if (header.method != bit_fields || header.bits != 32) return false;
  if (header.pixels_at < 66) fail("the BMP header is corrupt");  // It has no room for the masks.
  return read_little(file, 58, 4) == 0xff00 &&
         std::min(read_little(file, 54, 4), read_little(file, 62, 4)) == 0xff &&
         std::max(read_little(file, 54, 4), read_little(file, 62, 4)) == 0xff0000;
}

/// The bytes of an embedded profile if `kind` is "DEBM", or of a linked one's name for "KNIL".
Bytes profile_of(Bytes file, const Header& header, std::string_view kind) {
  if (header.size < 138 || text_of(file.subspan(70, 4)) != kind) return {};
  const std::size_t at = std::min(std::size_t{14} + read_little(file, 126, 4), file.size());
  return file.subspan(at, std::min<std::size_t>(read_little(file, 130, 4), file.size() - at));
}

/// Writers often get the sizes in the header wrong, so the parts themselves say where a file ends.
Bytes trailer_of(Bytes file, const Header& header) {
  const std::uint64_t pixel_bytes =
      header.is_run_length()
          ? std::max<std::uint64_t>(read_little(file, 34, 4),
                                    length_of_bmp_runs(file.subspan(header.pixels_at), header.bits))
          : header.stride() * header.height;
  std::size_t end = std::min<std::uint64_t>(header.pixels_at + pixel_bytes, file.size());
  for (const std::string_view kind : {"DEBM", "KNIL"}) {
    if (const Bytes profile = profile_of(file, header, kind); !profile.empty())
      end = std::max(end, static_cast<std::size_t>(profile.data() - file.data()) + profile.size());
  }
  // Some writers pad the file, and count the padding.
  const std::size_t stated = read_little(file, file_size_at, 4);
  if (stated > end && stated <= file.size() && is_padding(file.first(stated).subspan(end)))
    end = stated;
  return file.subspan(end);
}

RawSamples locate_bmp(Bytes file) {
  const Header header = read_header(file);
  RawSamples samples{{header.width, header.height, header.bits == 32 ? 4U : 3U}};
  require_length(file, static_cast<double>(header.pixels_at) +
                           (header.is_run_length()
                                ? read_little(file, 34, 4)
                                : static_cast<double>(header.stride()) * (header.height - 1) +
                                      static_cast<double>(header.row_bytes())));
  samples.trailer = trailer_of(file, header);
  samples.size_at = file_size_at;

  if (header.bits <= 8 && header.method <= run_length_4) {
    samples.has_palette = true;
    samples.pixel_bytes = header.is_os2 ? 3 : 4;
    const std::uint64_t room = (header.pixels_at - header.size) / samples.pixel_bytes;
    const std::uint64_t declared = header.is_os2 ? 0 : read_little(file, 46, 4);
    if (room == 0) fail("the BMP has no palette");
    samples.add_run(file, header.size,
                    std::min(room, declared != 0 ? declared : 1U << header.bits));
    return samples;
  }
  if (!has_whole_bytes(file, header)) {
    fail(
        "BMP of {} bits and compression method {} is not supported; save it as PNG with another "
        "program",
        header.bits, header.method);
  }
  samples.pixel_bytes = header.bits / 8;
  for (std::uint64_t y = 0; y < header.height; ++y)
    samples.add_run(file, header.pixels_at + y * header.stride(), header.width);
  return samples;
}

/// A byte for each pixel, in the file's order of rows.
Pixels read_indices(Bytes file, const Header& header, const ImageJob& job) {
  const ImageShape shape{header.width, header.height, 1};
  const unsigned bits = header.bits;
  if (8 % bits != 0 ||
      (header.is_run_length() && bits != (header.method == run_length_8 ? 8U : 4U)))
    fail("the BMP header is corrupt");
  const Bytes data = file.subspan(header.pixels_at);
  if (header.is_run_length()) return expand_bmp_runs(data, shape, bits, job);
  Pixels indices = Pixels::allocate(shape, 8);
  for (std::size_t y = 0; y < shape.height; ++y) {
    const Bytes row = data.subspan(y * header.stride());
    for (std::size_t x = 0; x < shape.width; ++x) indices.row(y)[x] = packed_index(row, x, bits);
  }
  return indices;
}

Pixels decode_paletted(Bytes file, const Header& header, const RawSamples& palette,
                       const ImageJob& job) {
  const Pixels indices = read_indices(file, header, job);
  Pixels pixels = Pixels::allocate(palette.shape, 8);
  for (std::size_t y = 0; y < header.height; ++y) {
    for (std::size_t x = 0; x < header.width; ++x) {
      const std::size_t index = indices.row(header.place_of(y))[x];
      if (index >= palette.runs[0].pixels)
        fail("the BMP is corrupt: a pixel is not in the palette");
      std::copy_n(&file[header.size + index * palette.pixel_bytes], 3, pixels.row(y) + 3 * x);
    }
  }
  swap_red_and_blue(pixels);
  return pixels;
}

Picture decode_bmp(Bytes file, const RawSamples& samples, const ImageJob& job) {
  const Header header = read_header(file);
  if (header.bits <= 8) return {decode_paletted(file, header, samples, job)};
  Pixels pixels = Pixels::allocate(samples.shape, 8);
  for (std::size_t y = 0; y < header.height; ++y)
    std::copy_n(&file[samples.runs[header.place_of(y)].offset], pixels.row_bytes(), pixels.row(y));
  if (header.method == plain || read_little(file, 62, 4) == 0xff) swap_red_and_blue(pixels);
  if (header.bits == 24) return {std::move(pixels)};

  // The fourth byte is alpha only if a mask says so, which headers of 56 bytes and more can hold.
  const bool has_mask = header.size >= 70 && read_little(file, 66, 4) == 0xff000000;
  const bool all_zero = last_channel_is(pixels, 0);
  if (has_mask && (header.method == bit_fields || !all_zero)) return {std::move(pixels)};
  if (!all_zero && !pixels.is_opaque()) {
    job.warn(
        "the fourth byte of each pixel is dropped: the BMP's header calls it unused, though "
        "some programs keep alpha there");
  }
  return {pixels.without_alpha()};
}

Metadata read_bmp_metadata(Bytes file) {
  const Header header = read_header(file);
  Metadata metadata;
  // Writers that know no resolution give none, or 72 or 96 dots an inch.
  const std::uint32_t per_metre = header.is_os2 ? 0 : read_little(file, 38, 4);
  if (std::ranges::count(std::array{0U, 2834U, 2835U, 3779U, 3780U}, per_metre) == 0)
    metadata.resolution = Resolution::per_metre(per_metre, read_little(file, 42, 4));
  metadata.icc_profile = text_of(profile_of(file, header, "DEBM"));
  return metadata;
}

}  // namespace

const ImageFormat bmp_format =
    RawFile<bmp_format, locate_bmp, decode_bmp, read_bmp_metadata>::describe("BMP", ".bmp", is_bmp);

}  // namespace cudakit
