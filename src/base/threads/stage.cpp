#include "base/threads/stage.hpp"

#ifdef CUDAKIT_WITH_CUDA
#include <nvtx3/nvToolsExt.h>
#else
namespace {
void nvtxRangePushA(const char* /*name*/) {}
void nvtxRangePop() {}
}  // namespace
#endif

namespace cudakit {

Stage::Stage(const char* name, double& total_ms) : total_ms_(total_ms) {
  nvtxRangePushA(name);
}

Stage::~Stage() {
  nvtxRangePop();
  total_ms_ += watch_.milliseconds();
}

}  // namespace cudakit
