#include "exec/supervisor/efa_sysfs.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>

namespace verbcheck::exec {
namespace {

namespace fs = std::filesystem;

void write_attribute(const fs::path& path, std::string_view value) {
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path) << value << std::endl))
    throw std::system_error(errno, std::generic_category(), path.string());
}

void add_nic(const fs::path& root, std::uint32_t nic) {
  constexpr std::uint32_t buses = 0xff;  // Of a PCI domain, but for its first.
  const fs::path pci = root / "devices" / fmt::format("{:04x}:{:02x}:00.0", nic / buses, nic % buses + 1);
  write_attribute(pci / "vendor", "0x1d0f");
  write_attribute(pci / "device", "0xefa2");
  fs::create_directory_symlink(root / "bus/pci/drivers/efa", pci / "driver");
  const fs::path device = root / "class/infiniband" / fmt::format("{}{}", device_prefix, nic);
  write_attribute(device / "node_type", "7: unspecified");
  fs::create_directory_symlink(pci, device / "device");
}

}  // namespace

EfaSysfs::EfaSysfs(const Cluster& cluster) {
  std::string name = fs::absolute(fs::temp_directory_path()) / "verbcheck-sysfs-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  root_ = name;
  write_attribute(root_ / "class/infiniband_verbs/abi_version", "6");
  fs::create_directories(root_ / "bus/pci/drivers/efa");
  std::uint32_t nics = 0;
  for (const NodeInfo& node : cluster.nodes) nics = std::max(nics, node.hardware.nic_count);
  for (std::uint32_t nic = 0; nic < nics; ++nic) add_nic(root_, nic);
}

EfaSysfs::~EfaSysfs() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

}  // namespace verbcheck::exec
