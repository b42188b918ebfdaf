// The limits that this process's cgroups set, in version 1 or 2. Where there is none, it is
// infinite.
#pragma once

#include <string>

namespace cudakit {

/// `root` stands for "/", so that a test can supply /proc and /sys.
double cgroup_cores(const std::string& root = "");
double cgroup_memory_bytes(const std::string& root = "");

}  // namespace cudakit
