// What the command sets in its own environment.
#pragma once

namespace cudakit::cli {

/// One stream needs one hardware queue, and CUDA starts sooner without the other seven. A setting
/// of the user's own stands.
void expect_one_stream();

}  // namespace cudakit::cli
