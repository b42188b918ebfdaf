// Dying tidily: no signal that can be caught leaves a temporary file behind.
#pragma once

#include <stop_token>

namespace cudakit::cli {

/// Call before any other thread starts.
void handle_signals();

/// From now on, a first signal only asks the work to stop. A later one still ends the process.
std::stop_token stop_at_first_signal();

/// Ends the process by the signal that stopped the work, if one did.
void die_if_stopped();

/// Ends the process quietly, as other tools do, if a write went to a pipe that nobody reads.
void die_if_pipe_closed();

}  // namespace cudakit::cli
