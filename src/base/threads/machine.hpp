// What this process may use of the host.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cudakit {

/// Cores in the affinity mask, capped by the cgroup's quota and by Slurm's allowance.
unsigned usable_cores();

/// Physical memory in bytes, capped by the cgroup's limit.
std::uint64_t usable_memory();

/// Fails, naming `what`, where touching that much memory would get the process killed.
void require_memory(double bytes, std::string_view what);

std::string cpu_name();

}  // namespace cudakit
