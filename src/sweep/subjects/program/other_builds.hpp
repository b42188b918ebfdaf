// The rows that need a build of their own, since their block or macros are compiled in.
#pragma once

#include "sweep/check/sanitizer.hpp"
#include "sweep/subjects/program/program_runs.hpp"

namespace cudakit::sweep {

/// Builds, checks and times them. Kernels whose rows have the same changes share a build.
void examine_other_builds(const SearchContext& context, std::list<KernelSearch>& searches,
                          Program& program, ProgramRuns& runs);

/// CUPTI cannot watch a program that compute-sanitizer does, so here every row needs such a build.
void sanitize_builds(const SearchContext& context, std::list<KernelSearch>& searches,
                     ProgramRuns& runs, const Sanitizer& sanitizer);

}  // namespace cudakit::sweep
