// Takes image files through their format's device codec, and through the CPU's.
#pragma once

#include <string>
#include <vector>

#include "cudakit/image.hpp"
#include "gpu/codec_device.hpp"

namespace cudakit::test {

struct RouteResult {
  std::string refusal;  ///< Why there is no output.
  std::vector<std::uint8_t> output;
  std::uint64_t clipped = 0;
  std::vector<std::string> warnings;

  bool operator==(const RouteResult&) const = default;
};

struct BothRoutes {
  RouteResult cpu;
  RouteResult device;
};

/// The files must be of one format, and go as one wave. File k gets tone k, in turn.
std::vector<BothRoutes> take_both_routes(gpu::CodecDevice& device,
                                         std::span<const std::vector<std::uint8_t>> files,
                                         std::span<const Adjustment> tones,
                                         const ImageEncoding& encoding, ThreadPool& pool);

}  // namespace cudakit::test
