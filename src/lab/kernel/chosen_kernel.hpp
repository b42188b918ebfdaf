// The one kernel of a file that is swept, and what its text says about how to launch it.
#pragma once

#include "lab/kernel/conventions.hpp"
#include "lab/kernel/source_outline.hpp"
#include "lab/sweep.hpp"

namespace cudakit::lab {

/// A macro, a constant or a template parameter that must follow the block or the problem's size.
struct Follower {
  std::string name;
  Meaning meaning;
};

struct ChosenKernel {
  KernelOutline outline;
  bool two_dimensional = false;  ///< It reads threadIdx.y or blockIdx.y.
  bool has_sides = false;        ///< Its problem has a width and a height.
  bool has_dynamic_shared = false;
  std::vector<Follower> followers{};

  /// It has one name for both sides of its block.
  [[nodiscard]] bool needs_square_blocks() const;
};

/// Fails if `options` do not single one out, or name what it does not have.
ChosenKernel choose_kernel(const SourceOutline& source, const KernelOptions& options,
                           const std::string& path);

}  // namespace cudakit::lab
