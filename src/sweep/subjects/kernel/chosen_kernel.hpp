// A kernel that is swept, and what its text says about how to launch it.
#pragma once

#include "sweep/source/kernel_traits.hpp"
#include "sweep/source/source_outline.hpp"
#include "sweep/subjects/kernel/conventions.hpp"
#include "sweep/sweep.hpp"

namespace cudakit::sweep {

/// A macro, a constant or a template parameter that must follow the block or the problem's size.
struct BoundConstant {
  std::string name;
  Meaning meaning;
};

/// What the grid has to cover.
enum class Mapping {
  elements,     ///< 1-D: a thread for each.
  rows,         ///< 1-D: a thread for each row, or column, of a matrix.
  row_a_block,  ///< 1-D: a block for each row.
  cells,        ///< 2-D: x runs along a row.
  swapped,      ///< 2-D: x chooses the row.
  tiles,        ///< 2-D: a block walks down a square tile that is as wide as it is.
};

struct ChosenKernel {
  KernelOutline outline;
  Mapping mapping = Mapping::elements;
  bool has_sides = false;  ///< Its problem has a width and a height.
  bool has_dynamic_shared = false;
  unsigned channels = 1;  ///< Elements of a buffer, for each cell.
  std::vector<BoundConstant> bound_constants{};
  bool uses_thread_y = false;
  bool uses_thread_z = false;
  bool uses_block_z = false;
  KernelTraits traits{};
  std::vector<std::string> unset_constants{};  ///< The __constant__ variables that it reads.

  [[nodiscard]] bool two_dimensional() const { return mapping >= Mapping::cells; }
  [[nodiscard]] bool follows(Meaning meaning) const;
  /// It has one name for both sides of its block.
  [[nodiscard]] bool needs_square_blocks() const;
  [[nodiscard]] Sides grid_for(const Size& size, const Sides& block) const;
};

ChosenKernel choose_kernel(const KernelOutline& kernel, const SourceOutline& source,
                           const SweepRequest& request);

}  // namespace cudakit::sweep
