#pragma once

#include "block/team.cuh"
#include "codec/stages.hpp"

namespace cudakit::kernels {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr unsigned multiprocessor_threads = 1024;
#else
constexpr unsigned multiprocessor_threads = 1536;  // At least.
#endif

template <class Stage, class Wave>
__global__ void __launch_bounds__(Stage::threads,
                                  lesser(Stage::resident, multiprocessor_threads / Stage::threads))
    run_stage(Wave wave) {
  __shared__ Stage stage;
  __shared__ unsigned of_warp[BlockTeam<Stage::threads>::warps];
  stage.run(BlockTeam<Stage::threads>{of_warp}, wave, blockIdx.x);
}

template <class Stage, class Wave>
unsigned count_teams(const void* wave) {
  return teams_in_pass<Stage>(*static_cast<const Wave*>(wave));
}

template <class Wave, class... Stages>
std::span<const StageKernel> kernels_of(StageList<Stages...> /*stages*/) {
  static const StageKernel kernels[] = {
      {Stages::name, Stages::threads, count_teams<Stages, Wave>,
       reinterpret_cast<const void*>(run_stage<Stages, Wave>)}...};
  return kernels;
}

}  // namespace cudakit::kernels
