// Dying tidily: no signal that can be caught leaves a temporary file behind.
#pragma once

namespace cudakit::cli {

/// Call before any other thread starts.
void handle_signals();

/// Ends the process quietly, as other tools do, if a write went to a pipe that nobody reads.
void die_if_pipe_closed();

}  // namespace cudakit::cli
