// JPEG's device codec.
#pragma once

#include "image/device_codec.hpp"
#include "image/formats/jpeg/segments.hpp"

namespace cudakit::jpeg {

extern const DeviceCodec device_codec;

DeviceImage offer(Bytes file, const Structure& structure, const ImageJob& job,
                  std::optional<ImageShape> rewritten);

}  // namespace cudakit::jpeg
