#include "cli/environment.hpp"

#include <cstdlib>

namespace cudakit::cli {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void expect_one_stream() {
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
}

}  // namespace cudakit::cli
