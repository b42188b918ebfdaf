// The process's environment variables.
#pragma once

#include <string>

namespace cudakit::cli {

/// Empty if it is not set.
std::string variable(const char* name);

/// One stream needs one hardware queue, and CUDA starts sooner without the other seven. A setting
/// of the user's own stands.
void expect_one_stream();

}  // namespace cudakit::cli
