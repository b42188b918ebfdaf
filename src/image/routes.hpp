// The two ways from a parsed file to its output: on a core, or through the GPU's codecs.
// A null `target` keeps the file's format. A job that only measures has an empty output.
#pragma once

#include "image/format.hpp"

namespace cudakit {

/// The memory that brighten_on_cpu() needs.
std::uint64_t working_bytes(const ImageFile& file, const ImageFormat* target, const ImageJob& job);

Rope brighten_on_cpu(const ImageFile& file, const ImageFormat* target, const ImageJob& job);

/// Whether any file could go through a device codec on its way to that format and encoding.
bool device_can_write(const ImageFormat* target, const ImageEncoding& encoding);

DeviceImage offer_to_device(const ImageFile& file, const ImageFormat* target, const ImageJob& job);

/// For a file that is declined: whether the GPU could still encode it, once a core has decoded it.
bool device_can_encode(const ImageFile& file, const ImageFormat* target, const ImageJob& job);
/// Does the core's part of that, which needs working_bytes().
DeviceImage decode_for_device(const ImageFile& file, const ImageFormat& target,
                              const ImageJob& job);

/// After the image's wave and its download.
Rope finish_from_device(const ImageFile& file, const ImageFormat* target, DeviceImage& image,
                        const ImageJob& job);

}  // namespace cudakit
