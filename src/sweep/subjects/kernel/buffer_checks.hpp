// What only a bare kernel can be asked, since cudakit owns its buffers. Each leaves them changed.
#pragma once

#include "sweep/check/kept_result.hpp"
#include "sweep/subjects/kernel/kernel_host.hpp"

namespace cudakit::sweep {

/// Makes the launch, and says how it wrote to a guard zone. Empty if it did not.
std::string run_guarded(KernelHost& host, const Launch& launch, unsigned in_shared);

/// As that, but it also makes the launch with other values in the guard zones and in shared memory.
/// A result that changes with them was read from there, and the row is then marked as unsteady.
std::string run_twice(KernelHost& host, const Launch& launch, const CheckRules& rules, Row& row);

/// How the last launch differs from the files of --expect. Empty if it does not.
std::string compare_with_expected(KernelHost& host, std::optional<double> tolerance);

struct Footprint {
  std::uint64_t bytes = 0;  ///< Read plus written.
  std::string gap{};        ///< Describes an output that it writes only in part.
};

/// Of the launch whose result was kept.
Footprint find_footprint(KernelHost& host, const Launch& launch, const KeptResult& result);

}  // namespace cudakit::sweep
