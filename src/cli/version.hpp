#pragma once

#include <string>

namespace cudakit::cli {

const char* version_number();
/// With the commit, and the GPUs that there is code for.
std::string describe_version();

}  // namespace cudakit::cli
