#pragma once

#include "core/png/codec.hpp"
#include "gpu/gpu.hpp"

namespace cudakit::gpu {

/// `budget` bounds its memory on the device, and if small its pinned memory too.
std::unique_ptr<png::Codec> make_png_codec(const Properties& device, std::uint64_t budget);

}  // namespace cudakit::gpu
