#pragma once

#include <optional>

#include "gpu/codec_device.hpp"
#include "image/formats/png/layout.hpp"

namespace cudakit::png {

/// Whether the GPU's stages can work on such rows.
bool suits_gpu(const Layout& layout);

/// Compresses, on the GPU, unfiltered rows that the CPU has decoded. They go in bands, so there can
/// be any number. Gives a zlib stream, or nothing if not even one row fits.
std::optional<Rope> encode_in_bands(const Buffer& packed, const Layout& layout,
                                    gpu::CodecLane& lane, ThreadPool& pool, Report& report);

}  // namespace cudakit::png
