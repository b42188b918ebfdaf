#include "base/machine.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace cudakit {
namespace {

/// The folders of this process's cgroup and of its ancestors, whose limits all apply.
std::vector<std::string> cgroup_folders(std::string_view v1_controller) {
  std::vector<std::string> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto fields = split(line, ':');
    if (fields.size() != 3) continue;
    const auto controllers = split(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, v1_controller) == 0) continue;
    const std::string root = fmt::format("/sys/fs/cgroup/{}", fields[1]);
    for (std::string_view path = fields[2]; path.size() > 1 && path.starts_with('/');
         path = path.substr(0, path.rfind('/'))) {
      folders.push_back(root + std::string(path));
    }
    folders.push_back(root);
  }
  return folders;
}

/// The number in a file; 0 if the file is missing or says "max".
double read_number(const std::string& path) {
  double number = 0;
  std::ifstream(path) >> number;
  return number;
}

}  // namespace

unsigned usable_cores() {
  cpu_set_t mask;
  auto cores = static_cast<double>(sched_getaffinity(0, sizeof mask, &mask) == 0
                                       ? CPU_COUNT(&mask)
                                       : sysconf(_SC_NPROCESSORS_ONLN));
  for (const std::string& folder : cgroup_folders("cpu")) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
      quota = read_number(folder + "/cpu.cfs_quota_us");
      period = read_number(folder + "/cpu.cfs_period_us");
    }
    if (quota > 0 && period > 0) cores = std::min(cores, std::ceil(quota / period));
  }
  // Not every cluster enforces its allowance by one of those.
  if (const char* allowance = std::getenv("SLURM_CPUS_PER_TASK")) {
    cores = std::min<double>(cores, whole_number<unsigned>(allowance).value_or(UINT_MAX));
  }
  return static_cast<unsigned>(std::max(cores, 1.0));
}

std::uint64_t usable_memory() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const std::string& folder : cgroup_folders("memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      if (const double limit = read_number(folder + file); limit > 0) {
        bytes = std::min(bytes, limit);
      }
    }
  }
  return static_cast<std::uint64_t>(bytes);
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
