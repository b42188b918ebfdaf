// Advice is tried on the whole program before it is given, since a constant may reach further than
// the launch that it was found at.
#pragma once

#include "sweep/subjects/program/program_runs.hpp"
#include "sweep/subjects/program/recommendation.hpp"

namespace cudakit::sweep {

/// Gives the report its advice, its speedup and any patch. Rows whose change turns out to break the
/// program are given up.
void answer_for_the_program(const SearchContext& context, std::list<KernelSearch>& searches,
                            Program& program, ProgramRuns& runs, SweepReport& report);

}  // namespace cudakit::sweep
