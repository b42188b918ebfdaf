// BMP and TGA hold their samples, or their palette, as plain bytes. Changing those where they lie
// keeps all that a trip through stb_image would lose. It misreads too many of them to
// serve for conversions, but it writes them.
#pragma once

#include <vector>

#include "image/stb_codec.hpp"

namespace cudakit {

struct RawSamples {
  struct Run {
    std::size_t offset;
    std::size_t pixels;
  };

  ImageShape shape{};
  unsigned pixel_bytes = 0;  ///< In the runs. A second or fourth byte is not a colour.
  std::vector<Run> runs{};

  /// Fails if the file is shorter.
  void add_run(Bytes file, std::uint64_t offset, std::uint64_t pixels);
};

void require_length(Bytes file, double needed);

Rope brighten_raw(Bytes file, const RawSamples& samples, const ImageJob& job);

/// Between the files' order of colours, blue first, and ours.
void swap_red_and_blue(const Pixels& pixels);

/// Whether the last byte of every pixel has that value.
bool last_channel_is(const Pixels& pixels, std::uint8_t value);

/// The row of the table of formats, for a format whose samples `Locate` finds.
template <RawSamples (*Locate)(Bytes), const ImageFormat& Format>
constexpr ImageFormat raw_format(std::string_view name, std::string_view extension,
                                 bool (*recognises)(Bytes),
                                 Picture (*decode)(Bytes, const ImageJob&),
                                 Metadata (*read_metadata)(Bytes)) {
  return {.name = name,
          .extensions = {extension},
          .holds_alpha = true,
          .recognises = recognises,
          .probe = [](Bytes file) { return ImageInfo{Locate(file).shape}; },
          .brighten = [](Bytes file,
                         const ImageJob& job) { return brighten_raw(file, Locate(file), job); },
          .decode = decode,
          .encode = [](Picture picture,
                       const ImageJob& job) { return stb_encode(Format, std::move(picture), job); },
          .read_metadata = read_metadata};
}

}  // namespace cudakit
