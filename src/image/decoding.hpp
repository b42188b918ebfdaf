// Decoding many files for a caller that wants their pixels, and no output file.
#pragma once

#include "gpu/codec_device.hpp"
#include "image/job.hpp"

namespace cudakit {

/// With a `device`, the images end in its memory, whether it or a core decodes them. `job` is the
/// pattern for each file's own.
std::vector<DecodedImage> decode_images(const std::vector<ImageInput>& inputs,
                                        gpu::CodecDevice* device, const ImageJob& job);

}  // namespace cudakit
