#include "core/machine_limits.hpp"

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using detail::cores_of_control_groups;
using detail::memory_left_in_control_groups;

constexpr const char* version_2_mount =
    "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

TEST(MachineLimits, ASlurmJobsLimitLiesAboveItsTask) {
  const TemporaryFolder root;
  root.write("proc/self/mountinfo", version_2_mount);
  root.write("proc/self/cgroup", "0::/system.slice/slurmstepd.scope/job_7/step_0/task_0\n");
  const std::string job = "sys/fs/cgroup/system.slice/slurmstepd.scope/job_7/";
  root.write(job + "memory.max", "4000\n");
  root.write(job + "memory.stat", "anon 1000\nfile 2500\nanon_thp 7\n");
  root.write(job + "cpu.max", "250000 100000\n");
  root.write(job + "step_0/memory.max", "9000\n");
  root.write(job + "step_0/task_0/memory.max", "max\n");
  root.write(job + "step_0/task_0/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/system.slice/other.service/memory.max", "10\n");
  EXPECT_EQ(memory_left_in_control_groups(root.path()), 3000);
  EXPECT_EQ(cores_of_control_groups(root.path()), 3);
}

TEST(MachineLimits, AContainerSeesItsOwnGroupAtTheTop) {
  const TemporaryFolder root;
  root.write("proc/self/mountinfo", version_2_mount);
  root.write("proc/self/cgroup", "0::/\n");
  root.write("sys/fs/cgroup/memory.max", "4000\n");
  root.write("sys/fs/cgroup/memory.stat", "anon 4096\n");
  root.write("sys/fs/cgroup/cpu.max", "50000 100000\n");
  EXPECT_EQ(memory_left_in_control_groups(root.path()), 0);
  EXPECT_EQ(cores_of_control_groups(root.path()), 1);
}

TEST(MachineLimits, Version1HasATreeForEachController) {
  const TemporaryFolder root;
  root.write("proc/self/mountinfo",
             "31 25 0:27 /docker/ab /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
             "32 25 0:28 / /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
             "33 25 0:29 / /mnt/memory rw shared:9 - cgroup cgroup rw,memory\n"
             "34 25 0:30 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n");
  root.write("proc/self/cgroup",
             "5:cpuset:/x\n4:memory:/slurm/job_7\n3:cpu,cpuacct:/docker/ab\n0::/\n");
  root.write("mnt/memory/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("mnt/memory/slurm/job_7/memory.limit_in_bytes", "5000\n");
  root.write("mnt/memory/slurm/job_7/memory.stat", "cache 900\nrss 1\ntotal_rss 500\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(memory_left_in_control_groups(root.path()), 4500);
  EXPECT_EQ(cores_of_control_groups(root.path()), 4);

  root.write("mnt/memory/slurm/job_7/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(memory_left_in_control_groups(root.path()), std::nullopt);
  EXPECT_EQ(cores_of_control_groups(root.path()), std::nullopt);
}

TEST(MachineLimits, AnIntegratedGpuMayUseThePageCache) {
  const TemporaryFolder root;
  EXPECT_EQ(detail::free_gpu_bytes(100, true, root.path()), 100);
  root.write("proc/meminfo", "MemTotal: 8000 kB\nMemFree: 1 kB\nMemAvailable:   6000 kB\n");
  EXPECT_EQ(detail::free_gpu_bytes(100, true, root.path()), 6000 * 1024);
  EXPECT_EQ(detail::free_gpu_bytes(100, false, root.path()), 100);
}

}  // namespace
}  // namespace damascene::test
