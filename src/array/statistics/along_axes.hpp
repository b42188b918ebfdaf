// Statistics along some axes of an array of any size, a tile of results at a time.
#pragma once

#include <functional>

#include "array/io/source.hpp"
#include "gpu/gpu.hpp"

namespace cudakit {

/// For each statistic that is wanted, its answers for some consecutive lines.
using TileAnswers = std::vector<std::vector<Answer>>;

/// The same, as they are to be written.
using EncodedTile = std::vector<std::string>;

struct AxesJob {
  Source& source;  ///< Not sequential. In Fortran order, its axes are taken the other way round.
  const Statistics& request;
  bool skip_nan;
  bool verifying;
  /// Has several tiles at once, each with the index of its first line.
  std::function<void(std::uint64_t first, const TileAnswers&, EncodedTile&)> encode;
  /// Has them in order, one at a time.
  std::function<void(const EncodedTile&)> deliver;
};

/// With no `gpu`, on `threads` of the CPU. Returns where verifying failed, if it did.
std::string reduce_along_axes(const AxesJob& job, const gpu::Gpu* gpu, unsigned threads,
                              const Options& options, Report& report);

}  // namespace cudakit
