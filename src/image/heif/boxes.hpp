// What a HEIF file's boxes say that libheif does not tell.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "core/tone.hpp"

namespace cudakit::heif {

enum class Family { none, heic, avif };

/// By the brands at the start of a file.
Family family_of(Bytes start);

/// Of all the images in the file: tiles, thumbnails and alpha too.
struct Survey {
  bool is_sequence = false;
  bool is_grey = false;
  ImageShape largest{};
  std::uint32_t longest_side = 0;
  std::vector<Bytes> mirrors{};  ///< The `imir` boxes, each from its type on.
};

/// Fails if the file is cut short.
Survey survey_boxes(Bytes file);

}  // namespace cudakit::heif
