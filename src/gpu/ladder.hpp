// The one table of kernels, which the options, the help, the launcher and the tests all read.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/tuning.hpp"
#include "ops/jobs.hpp"

namespace cudakit::gpu {

/// How a kernel's threads share out the data.
enum class Coverage {
  one_each,   ///< An element a thread, with no loop.
  tiles,      ///< A pixel a thread, on a 2-D grid, with no loop.
  staged,     ///< A pixel stage's tile to each block, whose threads loop over it.
  runs,       ///< Consecutive elements to each thread.
  loop,       ///< A grid-stride loop, by default with enough blocks for one turn.
  gpu_sized,  ///< A grid-stride loop, by default with a few times the blocks that the GPU holds.
  resident,   ///< The same with only as many as it holds, since each costs much to start and end.
};

/// What a thread moves in one access.
enum class Access { element, four_elements, sixteen_bytes };

struct Rung {
  Family family;
  std::string_view name;
  std::string_view summary;
  Coverage coverage;
  Access access = Access::element;
  unsigned loads_per_turn = 1;  ///< From each array, in one turn of a thread's loop.
  bool inexact_sum = false;     ///< Writes one sum for each block, and nothing else.
  bool shared_element_per_thread = false;

  [[nodiscard]] bool loops() const {
    return coverage != Coverage::one_each && coverage != Coverage::tiles &&
           coverage != Coverage::staged;
  }
};

// The kernels that have no others beside them to choose from.
constexpr Rung weighted_rung{Family::elementwise, "weighted", "", Coverage::gpu_sized};
constexpr Rung lines_rung{Family::reduce, "lines", "", Coverage::gpu_sized};
constexpr Rung digits_rung{
    Family::reduce, "digits", "", Coverage::resident, Access::sixteen_bytes, tuning::reduce_loads};

/// The rungs of a family, slowest idea first. The last is the default.
std::span<const Rung> ladder(Family family);

std::vector<std::string> rung_names(Family family);

/// A job's launch options as one of its kernels takes them. A kernel's name and a 2-D block are
/// meant for brightening, so the others take only the number of threads, and the histogram that of
/// blocks.
Options options_for(Family family, const Options& given);

/// The rung that `options` select. Fails on a name or a block that the family cannot have.
const Rung& choose_rung(Family family, const Options& options);

/// Fails if the rung cannot compute them all.
void check_reductions(const Rung& rung, std::span<const Statistic> statistics);

}  // namespace cudakit::gpu
