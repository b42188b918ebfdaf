#include "gpu/ladder.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "gpu/tuning.hpp"

namespace cudakit::gpu {
namespace {

using enum Family;
using enum Coverage;
using enum Access;

constexpr Rung classic_sum(std::string_view name, std::string_view summary, Coverage coverage) {
  // One that does not loop starts its tree from an element a thread, in shared memory.
  return {reduce, name, summary, coverage, element, 1, true, coverage == one_each};
}

constexpr std::array rungs{
    Rung{elementwise, "simple", "one thread an element", one_each},
    Rung{elementwise, "strided", "uncoalesced on purpose", runs},
    Rung{elementwise, "grid-stride", "a loop", gpu_sized},
    Rung{elementwise, "vector", "16-byte accesses", loop, sixteen_bytes},

    classic_sum("interleaved", "a tree with a modulo; inexact sum only", one_each),
    classic_sum("sequential", "a folding tree; inexact sum only", one_each),
    classic_sum("shuffle", "a loop and warp shuffles; inexact sum only", gpu_sized),
    Rung{reduce, "exact", "the same bits for every launch", gpu_sized, sixteen_bytes,
         tuning::reduce_loads},

    Rung{brighten, "pixel", "2-D, one thread a pixel", tiles},
    Rung{brighten, "uchar4", "four samples an access", gpu_sized, four_elements},
    Rung{brighten, "vector", "16-byte accesses", loop, sixteen_bytes, tuning::brighten_loads},

    Rung{histogram, "global", "an atomic add to device memory for each sample", gpu_sized},
    Rung{histogram, "shared", "each block counts in shared memory first", gpu_sized},
    Rung{histogram, "copies", "16-byte accesses, and counters for each lane", resident,
         sixteen_bytes, tuning::histogram_loads},

    Rung{stage, "tiled", "a tile of the result to each block", staged},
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

Options options_for(Family family, const Options& given) {
  Options options{.block = given.block, .grid = given.grid};
  if (family == stage) options.grid.reset();
  if (family != histogram && family != stage) {
    options.kernel = given.kernel;
  } else if (given.block) {
    options.block = Block{given.block->x * given.block->y.value_or(1)};
  }
  return options;
}

const Rung& choose_rung(Family family, const Options& options) {
  const auto candidates = ladder(family);
  const bool two_dimensional = options.block && options.block->y;
  const auto tiled = std::ranges::find(candidates, tiles, &Rung::coverage);
  if (two_dimensional && tiled == candidates.end()) {
    fail_usage("@block {}x{}: a 2-D block is for images; give one number", options.block->x,
               options.block->y.value_or(1));
  }
  if (options.kernel.empty()) return two_dimensional ? *tiled : candidates.back();
  const auto named = std::ranges::find(candidates, options.kernel, &Rung::name);
  if (named == candidates.end()) {
    fail_usage("@kernel {}: no such kernel; choose from {}", options.kernel,
               join(rung_names(family), ", "));
  }
  return *named;
}

void check_reductions(const Rung& rung, std::span<const Statistic> statistics) {
  if (statistics.empty()) fail_usage("@op: name at least one reduction");
  for (const Statistic& statistic : statistics) {
    if (rung.inexact_sum && statistic != Statistic{Reduction::sum}) {
      fail_usage("@kernel {} can only sum; use @kernel exact for @op {}", rung.name,
                 name_of(statistic));
    }
  }
}

}  // namespace cudakit::gpu
