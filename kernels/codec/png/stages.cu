#include "codec/png/stages.hpp"
#include "codec/stages.cuh"

namespace cudakit::kernels {

template <>
std::span<const StageKernel> stage_kernels<png::Wave>() {
  return kernels_of<png::Wave>(png::Stages{});
}

}  // namespace cudakit::kernels
