#pragma once

#include "cli/logger.hpp"

namespace cudakit::cli {

/// add, scale or reduce.
Report compute_vectors(Request& request, Logger& logger);

}  // namespace cudakit::cli
