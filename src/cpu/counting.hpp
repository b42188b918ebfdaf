#pragma once

#include "core/histogram.hpp"

namespace cudakit::cpu {

/// Adds fewer than 2^32 pixels to the histogram, on one thread.
void count_values(const void* in, std::size_t pixels, unsigned channels, Histogram& histogram);

}  // namespace cudakit::cpu
