#pragma once

#include <string>

#include "cli/logger.hpp"

namespace cudakit::cli {

using DescribeProgress = std::string (*)(const Progress& progress, double seconds);

/// "[#####---------------] 12/48 files, 95 MP/s, 0:07 left", or less on a narrow terminal.
std::string describe_batch_progress(const Progress& progress, double seconds);
/// Empty for the first half second, which most jobs do not outlast.
std::string describe_vector_progress(const Progress& progress, double seconds);

/// Keeps a status line up to date, if stderr is a terminal.
void show_progress(Request& request, Logger& logger, DescribeProgress describe);

}  // namespace cudakit::cli
