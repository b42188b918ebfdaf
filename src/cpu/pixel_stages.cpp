// The pixel stages, compiled for each instruction set.

// Only a loop with no loop inside it becomes SIMD.
#ifndef __clang__
#define CUDAKIT_UNROLL_ON_HOST
#endif

#include <memory>

#include "cpu/dispatch.hpp"
#include "cpu/simd.hpp"
#include "pixel/core_team.hpp"
#include "pixel/stages.hpp"

// Each level takes long to compile, and float arithmetic gains nothing from the other two.
#if defined(__x86_64__)
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS                                                   \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | (HWY_AVX2 & ~(CUDAKIT_SIMD_TARGETS)) | \
   ((CUDAKIT_SIMD_TARGETS) & (HWY_AVX3 | HWY_AVX3_DL) ? 0 : HWY_AVX3))
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pixel_stages.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudakit::cpu::HWY_NAMESPACE {

/// A stage's own code takes this instruction set only by being inlined here.
template <class Stage>
[[gnu::flatten]] void run_stage(const pixel::Task& task, unsigned first, unsigned count) {
  using Memory = Stage::template Memory<pixel::CoreTeam>;
  const auto memory = std::make_unique_for_overwrite<Memory>();
  const pixel::Tiling tiling{Memory::width, Memory::height};
  for (unsigned number = first; number < first + count; ++number)
    Stage::run(pixel::CoreTeam{}, *memory, task, tiling.tile(task.out.shape, number));
}

template <class... Stages>
auto function_of(kernels::StageList<Stages...> /*stages*/, unsigned stage) {
  return std::array{run_stage<Stages>...}.at(stage);
}

void run_tiles(unsigned stage, const pixel::Task& task, unsigned first, unsigned count) {
  function_of(pixel::Stages{}, stage)(task, first, count);
}

}  // namespace cudakit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudakit::cpu {

void run_tiles(unsigned stage, const pixel::Task& task, unsigned first, unsigned count) {
  CUDAKIT_DISPATCH(run_tiles)(stage, task, first, count);
}

}  // namespace cudakit::cpu
#endif
