// Each command carries out a request, prints the outcome, and returns the exit code.
#pragma once

#include "cli/logger.hpp"

namespace cudakit::cli {

int run_elementwise(Request& request, Logger& logger);
int run_reduce(Request& request, Logger& logger);
constexpr Adjustment default_adjustment{.factor = 1.2};
/// Adds to the correction the options that go with it, which may have come before it.
void complete_correction(Request& request);
/// For --preview, --stats or both.
Report look_at_images(const Request& request);

int run_brighten(Request& request, Logger& logger);
int run_sweep(Request& request, Logger& logger);
int run_compare(Request& request, Logger& logger);
int run_devices(Request& request, Logger& logger);

}  // namespace cudakit::cli
