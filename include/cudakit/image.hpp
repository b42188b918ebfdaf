// brighten-image. Every function throws cudakit::Error.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cudakit/options.hpp"
#include "cudakit/report.hpp"

namespace cudakit {

/// Applied to each colour sample in the order of the fields. The defaults change nothing.
struct Adjustment {
  double exposure = 0;  ///< In stops, applied in linear light to sRGB samples.
  double gamma = 1;     ///< Above 1 lifts the shadows.
  double factor = 1;
  double offset = 0;  ///< In 8-bit steps, whatever the depth.
};

/// Rows without padding. With 2 or 4 channels the last is alpha, which never changes.
struct ImageShape {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  unsigned channels = 0;
};

// ---- In memory. `out` may be `in`, but must not otherwise overlap it. ----

Report brighten(std::span<const std::uint8_t> in, std::span<std::uint8_t> out, ImageShape shape,
                const Adjustment& adjustment, const Options& options = {});
Report brighten(std::span<const std::uint16_t> in, std::span<std::uint16_t> out, ImageShape shape,
                const Adjustment& adjustment, const Options& options = {});

// ---- On files. The path "-" is stdin or stdout. ----

struct ImageFiles {
  std::vector<std::string> inputs{};
  std::string output{};
};

/// A file that fails is recorded in `Report::files`, not thrown.
Report brighten(const ImageFiles& files, const Adjustment& adjustment, const Options& options = {});

}  // namespace cudakit
