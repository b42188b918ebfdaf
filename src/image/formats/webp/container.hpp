// A WebP file's RIFF chunks, and where its pictures lie among them.
#pragma once

#include <functional>
#include <vector>

#include "base/rope.hpp"
#include "image/pixels/animation.hpp"

namespace cudakit::webp {

struct Chunk {
  std::string_view type;
  Bytes data;
  Bytes whole;  ///< With its header and its padding.
};

/// A still image, or a frame of an animation.
struct Frame {
  Chunk colours;  ///< VP8 or VP8L.
  Bytes coded;    ///< What the decoder takes: from any ALPH chunk to the end of `colours`.
  ImageShape shape;
  Placement placement{};

  [[nodiscard]] bool is_lossy() const { return colours.type == "VP8 "; }
};

struct Container {
  /// Fails unless every chunk is whole, and every frame lies on the canvas.
  explicit Container(Bytes file);

  /// The data of the first chunk of that type; empty if there is none.
  [[nodiscard]] Bytes find(std::string_view type) const;
  /// The file, with these chunks in place of its frames' colours, and this EXIF in place of its
  /// own. An empty chunk changes nothing.
  [[nodiscard]] Rope with_colours(std::vector<Rope> colours, std::string_view exif) const;
  /// The same, with whole frames of that shape. Each image is what the encoder wrote, less its RIFF
  /// header, and must outlive the result.
  [[nodiscard]] Rope with_whole_frames(ImageShape shape, const std::vector<Bytes>& images,
                                       std::string_view exif) const;
  /// The file, with each chunk but the image's as `edit` leaves its data; it returns false to drop
  /// one.
  [[nodiscard]] Rope with_metadata(
      const std::function<bool(std::string_view type, std::string& data)>& edit) const;

  std::vector<Chunk> chunks;
  std::vector<Frame> frames;
  ImageShape canvas{};
  Bytes trailer;
};

std::vector<Chunk> split_chunks(Bytes bytes);
Rope make_chunk(std::string_view type, Rope data);

/// `image` is what the encoder wrote, less its RIFF header.
Rope make_file(ImageShape shape, Bytes image, std::string_view exif, std::string_view icc_profile);

constexpr std::size_t riff_header_size = 12;

}  // namespace cudakit::webp
