#pragma once

#include <string>

#include "cudakit/options.hpp"

namespace cudakit::cli {

/// "[#####---------------] 12/48 files, 95 MP/s, 0:07 left".
std::string format_progress(const Progress& progress, double seconds);

}  // namespace cudakit::cli
