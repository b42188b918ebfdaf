#include "base/threads/cgroup.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "base/files/temporaries.hpp"

namespace cudakit::test {
namespace {

class Cgroup : public testing::Test {
 protected:
  void write(const std::string& path, std::string_view text) const {
    const std::filesystem::path file = root.path() + path;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text << '\n';
  }

  TemporaryFolder root;
};

TEST_F(Cgroup, APathMayHaveColons) {
  write("/proc/self/cgroup", "0::/pods.slice/pod.slice:cri-containerd:1f");
  write("/sys/fs/cgroup/pods.slice/pod.slice:cri-containerd:1f/cpu.max", "250000 100000");
  write("/sys/fs/cgroup/pods.slice/pod.slice:cri-containerd:1f/memory.max", "5000");
  EXPECT_EQ(cgroup_cores(root.path()), 3);
  EXPECT_EQ(cgroup_memory_bytes(root.path()), 5000);
}

TEST_F(Cgroup, Version1HasATreeForEachController) {
  write("/proc/self/cgroup", "4:memory:/a:b\n3:cpu,cpuacct:/c:\n1:name=systemd:/d");
  write("/sys/fs/cgroup/memory/a:b/memory.limit_in_bytes", "7000");
  write("/sys/fs/cgroup/cpu,cpuacct/c:/cpu.cfs_quota_us", "200000");
  write("/sys/fs/cgroup/cpu,cpuacct/c:/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cgroup_cores(root.path()), 2);
  EXPECT_EQ(cgroup_memory_bytes(root.path()), 7000);
}

TEST_F(Cgroup, AnAncestorsLimitAppliesAndMaxIsNone) {
  write("/proc/self/cgroup", "0::/job/step");
  write("/sys/fs/cgroup/job/memory.max", "3000");
  write("/sys/fs/cgroup/job/step/memory.max", "9000");
  write("/sys/fs/cgroup/job/step/cpu.max", "max 100000");
  EXPECT_EQ(cgroup_cores(root.path()), HUGE_VAL);
  EXPECT_EQ(cgroup_memory_bytes(root.path()), 3000);
}

}  // namespace
}  // namespace cudakit::test
