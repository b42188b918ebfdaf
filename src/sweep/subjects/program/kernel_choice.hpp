// Which of a program's kernels are swept.
#pragma once

#include "base/log.hpp"
#include "sweep/subjects/program/profile.hpp"

namespace cudakit::sweep {

/// The heaviest first. It logs those that are left out, and fails if none is left.
std::vector<const KernelProfile*> choose_kernels(const Profile& profile,
                                                 const std::vector<std::string>& entries,
                                                 const std::string& subject, Log& log);

/// For a dry run: a sentence on each kernel of the source, and the constants that set its block.
std::vector<std::string> list_kernels(const SourceFiles& sources,
                                      const std::vector<Setting>& macros,
                                      const KernelOptions& options);

}  // namespace cudakit::sweep
