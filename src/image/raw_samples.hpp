// BMP and TGA hold their samples, or their palette, as plain bytes. Changing those where they lie
// keeps all that a trip through stb_image would lose. stb_image serves for conversions.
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
  /// Why stb_image would misread the file; empty if it would not.
  std::string_view quirk{};

  /// Fails if the file is shorter.
  void add_run(Bytes file, std::uint64_t offset, std::uint64_t pixels);
};

void require_length(Bytes file, double needed);

Rope brighten_raw(Bytes file, const RawSamples& samples, const ImageJob& job);
Picture decode_raw(Bytes file, const RawSamples& samples, const ImageJob& job);

/// The row of the table of formats, for a format whose samples `Locate` finds.
template <RawSamples (*Locate)(Bytes), const ImageFormat& Format>
constexpr ImageFormat raw_format(std::string_view name, std::string_view extension,
                                 bool (*recognises)(Bytes)) {
  return {
      .name = name,
      .extensions = {extension},
      .holds_alpha = true,
      .recognises = recognises,
      .probe = [](Bytes file) { return ImageInfo{Locate(file).shape}; },
      .brighten = [](Bytes file,
                     const ImageJob& job) { return brighten_raw(file, Locate(file), job); },
      .decode = [](Bytes file, const ImageJob& job) { return decode_raw(file, Locate(file), job); },
      .encode = [](Picture picture,
                   const ImageJob& job) { return stb_encode(Format, std::move(picture), job); }};
}

}  // namespace cudakit
