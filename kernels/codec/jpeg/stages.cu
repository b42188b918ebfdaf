#include "codec/jpeg/stages.hpp"
#include "codec/stages.cuh"

namespace cudakit::kernels {

template <>
std::span<const StageKernel> stage_kernels<jpeg::Wave>() {
  return kernels_of<jpeg::Wave>(jpeg::Stages{});
}

}  // namespace cudakit::kernels
