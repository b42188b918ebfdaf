// JPEG's pixels, through libjpeg-turbo.
#pragma once

#include <memory>

#include "base/rope.hpp"
#include "image/job.hpp"

namespace cudakit::jpeg {

constexpr int default_quality = 95;
constexpr const char* loss_warning =
    "JPEG is encoded again, which loses a little quality each time";

/// How an image was coded: its tables, subsampling, colour space, kind of scans and restart
/// interval.
class Coding;

struct Decoded {
  Pixels pixels;
  std::shared_ptr<Coding> coding;
};

/// Passes on libjpeg's warnings, but those of blocks that it had to make up are errors.
Decoded decode(Bytes image, const ImageJob& job);

/// Everything after SOI, with no metadata. With no `coding`: JFIF, and no subsampling.
Rope encode(const Pixels& pixels, Coding* coding, const ImageJob& job);

}  // namespace cudakit::jpeg
