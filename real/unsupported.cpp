#include "real/unsupported.hpp"

#include "transport/support.hpp"

namespace verbcheck::real {
namespace {

constexpr Features simulated_only{Feature::out_of_order,   Feature::gpu_memory,      Feature::dma_ordering,
                                  Feature::mapped_windows, Feature::write_combining, Feature::faults,
                                  Feature::memory_windows};

// UC and UD may lose a datagram by default, and a real wire needs no help with that.
bool asks_for_faults(const FaultPlan& plan) {
  return plan.budget > 0 && !(plan.kinds - EnumSet<Fault>{Fault::lost_datagram}).empty();
}

}  // namespace

std::vector<Remark> refusals(const Layout& layout, const DeviceTraits& device) {
  std::vector<Remark> remarks;
  for (const auto& [feature, site] : layout.features) {
    if (!simulated_only.has(feature) || (feature == Feature::faults && !asks_for_faults(layout.faults)))
      continue;
    remarks.push_back({site, "the verbs backend does not support " + std::string(name_of(feature))});
  }
  DeviceTraits rest = device;
  rest.features |= simulated_only;
  const std::vector<Remark> of_device = unsupported(layout, rest);
  remarks.insert(remarks.end(), of_device.begin(), of_device.end());
  return remarks;
}

}  // namespace verbcheck::real
