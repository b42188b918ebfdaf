#include "base/threads/cgroup.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <vector>

#include "base/text/text.hpp"

namespace cudakit {
namespace {

/// The folders of this process's cgroup and of its ancestors, whose limits all apply.
std::vector<std::string> cgroup_folders(const std::string& root, std::string_view v1_controller) {
  std::vector<std::string> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // ID:CONTROLLERS:PATH. The path may have colons of its own, as containerd's do.
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const auto controllers = split(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, v1_controller) == 0) continue;
    const std::string mount = root + "/sys/fs/cgroup/" + std::string(fields[1]);
    for (auto path = std::string_view(line).substr(fields[0].size() + fields[1].size() + 2);
         path.size() > 1 && path.starts_with('/'); path = path.substr(0, path.rfind('/'))) {
      folders.push_back(mount + std::string(path));
    }
    folders.push_back(mount);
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

double cgroup_cores(const std::string& root) {
  double cores = HUGE_VAL;
  for (const std::string& folder : cgroup_folders(root, "cpu")) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
      quota = read_number(folder + "/cpu.cfs_quota_us");
      period = read_number(folder + "/cpu.cfs_period_us");
    }
    if (quota > 0 && period > 0) cores = std::min(cores, std::ceil(quota / period));
  }
  return cores;
}

double cgroup_memory_bytes(const std::string& root) {
  double bytes = HUGE_VAL;
  for (const std::string& folder : cgroup_folders(root, "memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      if (const double limit = read_number(folder + file); limit > 0) {
        bytes = std::min(bytes, limit);
      }
    }
  }
  return bytes;
}

}  // namespace cudakit
