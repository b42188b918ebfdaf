#include "gpu/ladder.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"

#ifdef CUDAKIT_WITH_CUDA
#define CUDAKIT_ENTRY(name) kernels::name
#else
#define CUDAKIT_ENTRY(name) nullptr
#endif

namespace cudakit::gpu {
namespace {

using enum Family;
using enum Coverage;

constexpr std::array rungs{
    Rung{elementwise, "simple", "one thread an element", CUDAKIT_ENTRY(elementwise_simple),
         one_each},
    Rung{elementwise, "strided", "uncoalesced on purpose", CUDAKIT_ENTRY(elementwise_strided),
         runs},
    Rung{elementwise, "grid-stride", "a loop", CUDAKIT_ENTRY(elementwise_grid_stride), resident},
    Rung{elementwise, "vector", "16-byte accesses", CUDAKIT_ENTRY(elementwise_vector), loop,
         Access::sixteen_bytes},

    Rung{.family = reduce,
         .name = "interleaved",
         .summary = "a tree with a modulo; inexact sum only",
         .entry = CUDAKIT_ENTRY(sum_interleaved),
         .coverage = one_each,
         .shared_element_per_thread = true,
         .inexact_sum = true},
    Rung{.family = reduce,
         .name = "sequential",
         .summary = "a folding tree; inexact sum only",
         .entry = CUDAKIT_ENTRY(sum_sequential),
         .coverage = one_each,
         .shared_element_per_thread = true,
         .inexact_sum = true},
    Rung{.family = reduce,
         .name = "shuffle",
         .summary = "a loop and warp shuffles; inexact sum only",
         .entry = CUDAKIT_ENTRY(sum_shuffle),
         .coverage = resident,
         .inexact_sum = true},
    Rung{reduce, "exact", "the same bits for every launch", CUDAKIT_ENTRY(reduce_exact), resident,
         Access::sixteen_bytes, kernels::reduce_depth},

    Rung{brighten, "pixel", "2-D, one thread a pixel", CUDAKIT_ENTRY(brighten_pixel), tiles},
    Rung{brighten, "uchar4", "four samples an access", CUDAKIT_ENTRY(brighten_uchar4), resident,
         Access::four_elements},
    Rung{brighten, "vector", "16-byte accesses", CUDAKIT_ENTRY(brighten_vector), loop,
         Access::sixteen_bytes, kernels::brighten_depth},
};

}  // namespace

std::span<const Rung> ladder(Family family) {
  return std::ranges::equal_range(rungs, family, {}, &Rung::family);
}

std::vector<std::string> rung_names(Family family) {
  std::vector<std::string> names;
  for (const Rung& rung : ladder(family)) names.emplace_back(rung.name);
  return names;
}

const Rung& choose_rung(Family family, const Options& options) {
  const auto candidates = ladder(family);
  const bool two_dimensional = options.block && options.block->y;
  const auto tiled = std::ranges::find(candidates, tiles, &Rung::coverage);
  if (two_dimensional && tiled == candidates.end()) {
    fail_usage("--block {}x{}: a 2-D block is for images; give one number", options.block->x,
               options.block->y.value_or(1));
  }
  if (options.kernel.empty()) return two_dimensional ? *tiled : candidates.back();
  const auto named = std::ranges::find(candidates, options.kernel, &Rung::name);
  if (named == candidates.end()) {
    fail_usage("--kernel {}: no such kernel; choose from {}", options.kernel,
               join(rung_names(family), ", "));
  }
  return *named;
}

}  // namespace cudakit::gpu
