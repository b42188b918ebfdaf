// One picture through libwebp.
#pragma once

#include <optional>

#include "image/formats/webp/container.hpp"
#include "image/job.hpp"

namespace cudakit::webp {

Pixels decode_frame(const Frame& frame);

struct Coding {
  std::optional<int> quality{};  ///< Unset: lossless.
  bool with_alpha = true;
};

/// The chunks of a whole file, after its RIFF header. The pixels have 8 bits.
Buffer encode_pixels(const Pixels& pixels, Coding coding, const ImageJob& job);

}  // namespace cudakit::webp
