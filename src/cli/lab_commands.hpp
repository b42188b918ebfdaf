// sweep and compare. Each returns the exit code.
#pragma once

#include "cli/logger.hpp"

namespace cudakit::cli {

int run_sweep(Request& request, Logger& logger);
int run_compare(const Request& request, Logger& logger);

}  // namespace cudakit::cli
