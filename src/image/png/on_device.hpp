// PNG's device codec.
#pragma once

#include "image/device_codec.hpp"
#include "image/png/document.hpp"

namespace cudakit::png {

extern const DeviceCodec device_codec;

DeviceOffer offer(Bytes file, const Document& document, const ImageJob& job);

}  // namespace cudakit::png
