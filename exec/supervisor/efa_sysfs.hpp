#pragma once

#include <filesystem>

#include "exec/device/cluster.hpp"

namespace verbcheck::exec {

// The part of sysfs without which libfabric refuses an EFA device, in a temporary folder. Programs find it
// through SYSFS_PATH and ibv_device::ibdev_path. The length of its path is the same in every run.
class EfaSysfs {
 public:
  explicit EfaSysfs(const Cluster& cluster);  // Throws std::system_error.
  EfaSysfs(const EfaSysfs&) = delete;
  EfaSysfs& operator=(const EfaSysfs&) = delete;
  ~EfaSysfs();

  const std::filesystem::path& root() const { return root_; }

 private:
  std::filesystem::path root_;
};

}  // namespace verbcheck::exec
