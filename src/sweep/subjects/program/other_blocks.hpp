// The blocks to try in a program's launch, and how they lie beside its own.
#pragma once

#include "sweep/launch/held_launch.hpp"

namespace cudakit::sweep {

/// Others than `own`, with as many sides. A fault costs a run of the program, so the likeliest to
/// work come first: those that are square if it is, then the smaller, then the nearer.
std::vector<Sides> blocks_to_try(const Sides& own);

/// For sorting: by the doublings of its sides that lie between them.
std::pair<double, Sides> remoteness(const Sides& block, const Sides& own);

/// Whether no side of `block` is longer than that of `other`.
bool fits_in(const Sides& block, const Sides& other);

/// Whether it departs from `own` in every way that `nearer` does, and at least as far.
bool lies_beyond(const Sides& block, const Sides& nearer, const Sides& own);

}  // namespace cudakit::sweep
