#include "codec/stages.cuh"
#include "launchers.cuh"
#include "pixel/block_team.cuh"
#include "pixel/stage_table.hpp"
#include "pixel/surface_stages.hpp"

namespace cudakit::kernels {
namespace {

using pixel::TileWave;

template <class Stage>
__global__ void __launch_bounds__(largest_block) run_tile(TileWave wave) {
  using Memory = Stage::template Memory<pixel::TileBlock>;
  __shared__ Memory memory;
  const unsigned image =
      count_leading(wave.images, [&](unsigned k) { return wave.first_tiles[k] <= blockIdx.x; }) - 1;
  const pixel::Task& task = wave.tasks[image];
  const pixel::Tiling tiling{Memory::width, Memory::height};
  Stage::run(pixel::TileBlock{}, memory, task,
             tiling.tile(task.out.shape, blockIdx.x - wave.first_tiles[image]));
}

template <class Stage>
unsigned count_tiles(const void* wave) {
  const auto& given = *static_cast<const TileWave*>(wave);
  return given.stage == pixel::stage_called(Stage::name) ? given.tiles : 0;
}

template <class... Stages>
std::span<const StageKernel> tile_kernels(StageList<Stages...> /*stages*/) {
  static const StageKernel kernels[] = {
      {Stages::name, tuning::default_block, count_tiles<Stages>, entry(run_tile<Stages>)}...};
  return kernels;
}

template <class... Stages>
TileKernel tile_kernel_among(StageList<Stages...> /*stages*/, unsigned stage) {
  return std::array{TileKernel::of(run_tile<Stages>)...}.at(stage);
}

}  // namespace

template <>
std::span<const StageKernel> stage_kernels<pixel::Wave>() {
  return kernels_of<pixel::Wave>(pixel::SurfaceStages{});
}

template <>
std::span<const StageKernel> stage_kernels<TileWave>() {
  return tile_kernels(pixel::Stages{});
}

TileKernel tile_kernel(unsigned stage) {
  return tile_kernel_among(pixel::Stages{}, stage);
}

}  // namespace cudakit::kernels
