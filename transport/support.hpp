#pragma once

#include <vector>

#include "device_traits.hpp"
#include "run_result.hpp"

namespace verbcheck {

// What `layout` asks for that the device lacks: features, and queues beyond its limits. Each is named, so
// that the program can be refused before it starts.
std::vector<Remark> unsupported(const Layout& layout, const DeviceTraits& device);

// Why the device cannot create such a queue or region, or nothing if it can.
std::optional<std::string> refusal(const QpSpec& spec, const DeviceTraits& device);
std::optional<std::string> refusal(const CqSpec& spec, const DeviceTraits& device);
std::optional<std::string> refusal(const SrqSpec& spec, const DeviceTraits& device);
std::optional<std::string> refusal(const RegionSpec& spec);
std::optional<std::string> refusal(const WindowSpec& spec, const DeviceTraits& device);
std::optional<std::string> refusal(const op::Arm& arm, const DeviceTraits& device);

// Why a node that has `regions` cannot have one more, with which it would have `pinned` bytes.
std::optional<std::string> shortage(const NodeInfo& node, std::size_t regions, ByteCount pinned,
                                    const DeviceTraits& device);

// Throws an invalid-request Violation if there is a reason.
void refuse_if(const std::optional<std::string>& reason);

// Why the device refuses to take this request on such a queue pair, or nothing if it takes it.
std::optional<std::string> refusal(const SendRequest& request, const QpSpec& spec,
                                   const DeviceTraits& device);
std::optional<std::string> refusal(const ReceiveRequest& request, const QpSpec& spec,
                                   const DeviceTraits& device);

}  // namespace verbcheck
