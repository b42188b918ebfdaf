// What the pixel stages must do, whether a core, a GPU or the serial stand-in runs them.
#pragma once

#include "gpu/codec_device.hpp"
#include "ops/jobs.hpp"

namespace cudakit::test {

/// Seeded images of every depth and kind, under seeded edits, meet the scalar references. Returns a
/// checksum of all the results, which is the same for every backend.
std::uint32_t check_stages(Backend& backend, unsigned count, unsigned longest_side);

/// Files get the CPU's choices, pixels and metadata between the device's decoders and encoders.
void check_stages_between_codecs(gpu::CodecDevice& codec, unsigned count, unsigned longest_side);

}  // namespace cudakit::test
