// From each kernel's rows to advice for the whole program. A constant that several kernels share
// gets one value, and changes are ranked by the share of the program's time that they save.
#pragma once

#include "sweep/subjects/program/kernel_search.hpp"

namespace cudakit::sweep {

/// One change, with a row for each kernel that it touches.
struct Recommendation {
  struct Member {
    KernelSearch* search;
    Candidate* candidate;  ///< Null where only a profile shows what becomes of the kernel.
  };

  std::vector<Member> members;  ///< The first has a row, with all of the change.
  double gain = 0;
  std::map<std::string, double> elsewhere{};  ///< The parts of it in kernels that have no row.

  [[nodiscard]] Candidate& lead() const { return *members[0].candidate; }
};

/// Of searches that are finished. No two touch the same kernel, and the best comes first.
std::vector<Recommendation> recommend(std::list<KernelSearch>& searches);

/// A sentence or two for each recommendation, and then for each kernel that has none.
std::vector<std::string> advise(const std::vector<Recommendation>& recommendations,
                                std::list<KernelSearch>& searches);

}  // namespace cudakit::sweep
