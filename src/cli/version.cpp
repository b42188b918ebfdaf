// cmake/Version.cmake defines the macros, for this file alone: a commit rebuilds nothing else.
#include "cli/version.hpp"

namespace cudakit::cli {

const char* version_number() {
  return CUDAKIT_VERSION;
}

std::string describe_version() {
  return "cudakit " CUDAKIT_VERSION " (commit " CUDAKIT_COMMIT ")\nGPU code: " CUDAKIT_ARCHITECTURES
         "\nFormats: " CUDAKIT_FORMATS "\n";
}

}  // namespace cudakit::cli
