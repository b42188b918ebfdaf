// Takes image files through the GPU's codecs, and through the CPU's.
#pragma once

#include <string>
#include <vector>

#include "image/format.hpp"

namespace cudakit::test {

struct RouteResult {
  std::string refusal;  ///< Why there is no output.
  std::vector<std::uint8_t> output;
  std::uint64_t clipped = 0;
  std::vector<std::string> warnings;
  std::vector<double> tone;  ///< What was chosen, and measured before and after.
  bool is_declined = false;

  bool operator==(const RouteResult&) const = default;
};

inline const std::array<ToneRule, 3> aims{Aim{200}, Aim{40}, Aim{150, Aim::Method::exposure}};

/// As ==, but the outputs need only decode alike.
bool has_the_same_pixels(RouteResult a, RouteResult b);

struct BothRoutes {
  RouteResult cpu;
  RouteResult device;
};

/// The files of each kind go as one wave. File k gets tone k, in turn.
std::vector<BothRoutes> take_both_routes(gpu::CodecDevice& device,
                                         std::span<const std::vector<std::uint8_t>> files,
                                         std::span<const ToneRule> tones,
                                         const ImageEncoding& encoding, ThreadPool& pool,
                                         bool verify = false, const ImageFormat* target = nullptr);

}  // namespace cudakit::test
