#include "cli/environment.hpp"

#include <cstdlib>

namespace cudakit::cli {

void expect_one_stream() {
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
}

}  // namespace cudakit::cli
