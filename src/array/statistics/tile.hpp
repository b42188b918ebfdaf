// The statistics of one tile's lines, each by the quickest way that is exact.
#pragma once

#include "array/statistics/along_axes.hpp"
#include "array/statistics/tiling.hpp"

namespace cudakit {

/// A thread's memory and its way to the device.
struct TileWorker {
  Buffer block;
  Buffer other;
  std::unique_ptr<VectorBackend> backend;
  Report report{};
  std::vector<double> totals{};
};

/// The workers share its blocks. Returns where verifying failed, if it did.
std::string reduce_tile(const AxesJob& job, const Tiling& tiling, Tiling::Range lines,
                        std::span<TileWorker> workers, bool on_gpu, TileAnswers& answers);

}  // namespace cudakit
