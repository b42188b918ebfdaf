#pragma once

#include <vector>

#include "image/batch/plan.hpp"

namespace cudakit::batch {

struct Forecast {
  double seconds_saved = 0;      ///< Of so many cores, that the GPU's codecs would take over.
  std::uint64_t gpu_memory = 0;  ///< With less for its codecs, the GPU would be the slower.
};

/// From the files' sizes and a few of their headers. It uses no clock, so that one command on an
/// idle GPU always chooses the same device, and so writes the same bytes.
Forecast forecast_gpu(const std::vector<Item>& items, const ImageFormat* target,
                      const ImageEncoding& encoding, unsigned threads,
                      const Brightener& brightener);

/// A rougher `seconds_saved`, for this shard's part of files that have not been planned yet.
double forecast_unplanned(const std::vector<Found>& files, const ImageFiles& request,
                          unsigned threads, const Brightener& brightener);

}  // namespace cudakit::batch
