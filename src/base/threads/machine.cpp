#include "base/threads/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <fstream>

#include "base/errors.hpp"
#include "base/text/text.hpp"
#include "base/threads/cgroup.hpp"

namespace cudakit {

unsigned usable_cores() {
  cpu_set_t mask;
  auto cores = static_cast<double>(sched_getaffinity(0, sizeof mask, &mask) == 0
                                       ? CPU_COUNT(&mask)
                                       : sysconf(_SC_NPROCESSORS_ONLN));
  cores = std::min(cores, cgroup_cores());
  // Not every cluster enforces its allowance by one of those.
  if (const char* allowance = std::getenv("SLURM_CPUS_PER_TASK")) {
    cores = std::min<double>(cores, whole_number<unsigned>(allowance).value_or(UINT_MAX));
  }
  return static_cast<unsigned>(std::max(cores, 1.0));
}

std::uint64_t usable_memory() {
  const double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return static_cast<std::uint64_t>(std::min(bytes, cgroup_memory_bytes()));
}

void require_memory(double bytes, std::string_view what) {
  constexpr double always_fits = 64 << 20;  // Spares small jobs the reading of the limits.
  if (bytes < always_fits) return;
  constexpr double share_for_data = 0.9;  // The rest is the system's.
  const double available = share_for_data * static_cast<double>(usable_memory());
  if (bytes > available) {
    fail("{}: needs {} of memory, and only {} can be had", what, format_bytes(bytes),
         format_bytes(available));
  }
}

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line) && !line.empty();) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace cudakit
