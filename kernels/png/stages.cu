#include "core/png/deflate_stage.hpp"
#include "core/png/filter_stage.hpp"
#include "core/png/inflate_stage.hpp"
#include "core/png/unfilter_stage.hpp"
#include "launchers.cuh"
#include "png/stages.cuh"
#include "png/team.cuh"

namespace cudakit::kernels {
namespace {

template <class Stage, unsigned Resident>
PngKernel kernel_of() {
  return {Stage::name, entry(run_stage<Stage, Resident>), Stage::threads, Stage::teams};
}

}  // namespace

std::array<PngKernel, png_stages> png_kernels() {
  using namespace png;
  return {kernel_of<InflateStage, 3>(), kernel_of<UnfilterStage, 2>(), kernel_of<FilterStage, 8>(),
          kernel_of<DeflateStage, 3>(), kernel_of<PackStage, 4>()};
}

}  // namespace cudakit::kernels
