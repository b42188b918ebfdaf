// Showing how a command ended. Each returns the exit code.
#pragma once

#include "cli/logger.hpp"

namespace cudakit::cli {

constexpr int exit_wrong_result = 4;

int present(const Request& request, const Report& report, Logger& logger);
int present(const Request& request, const Error& error, Logger& logger);

}  // namespace cudakit::cli
