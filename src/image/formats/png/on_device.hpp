// PNG's device codec.
#pragma once

#include "image/device_codec.hpp"
#include "image/formats/png/document.hpp"

namespace cudakit::png {

extern const DeviceCodec device_codec;

DeviceImage offer(Bytes file, const Document& document, const ImageJob& job,
                  std::optional<ImageShape> rewritten);

}  // namespace cudakit::png
