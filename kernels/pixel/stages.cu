#include "codec/stages.cuh"
#include "pixel/stages.hpp"

namespace cudakit::kernels {

template <>
std::span<const StageKernel> stage_kernels<pixel::Wave>() {
  return kernels_of<pixel::Wave>(pixel::Stages{});
}

}  // namespace cudakit::kernels
