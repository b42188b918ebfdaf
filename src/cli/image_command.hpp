#pragma once

#include "cli/logger.hpp"
#include "cli/request.hpp"

namespace cudakit::cli {

/// Adds what belongs to the process (--files-from, signals, the progress bar), and runs the batch.
Report brighten_images(Request& request, Logger& logger);

}  // namespace cudakit::cli
