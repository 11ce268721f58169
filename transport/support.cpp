#include "transport/support.hpp"

namespace verbcheck {
namespace {

using Refusal = std::optional<std::string>;

constexpr Features host_features{Feature::write_combining, Feature::weak_cpu, Feature::faults,
                                 Feature::remap};

[[gnu::cold, gnu::noinline]] std::string lacks(const DeviceTraits& device, std::string_view what) {
  return "profile " + device.name + " does not support " + std::string(what);
}

[[gnu::cold, gnu::noinline]] std::string beyond(std::string_view what, std::uint64_t asked,
                                                std::uint64_t limit, std::string_view whose) {
  return std::string(what) + " is " + std::to_string(asked) + ", but " + std::string(whose) + " allows " +
         std::to_string(limit);
}

Refusal over_limit(std::string_view what, std::uint64_t asked, std::uint64_t limit,
                   const DeviceTraits& device) {
  if (asked <= limit) return std::nullopt;
  return beyond(what, asked, limit, "profile " + device.name);
}

Refusal gather_refusal(const Segments& segments, const QpSpec& spec, const DeviceTraits& device) {
  if (spec.max_gather != 0 && segments.size() > spec.max_gather) {
    return beyond("the number of gather entries", segments.size(), spec.max_gather, "max_gather");
  }
  return over_limit("the number of gather entries", segments.size(), device.limits.max_gather, device);
}

Refusal service_refusal(const SendRequest& request, Service service) {
  const bool offered = service == Service::ud ? request.opcode == Opcode::send
                                              : is_message(request.opcode) || is_local(request.opcode);
  if (!offered) return std::string(name_of(service)) + " has no " + std::string(name_of(request.opcode));
  if (request.flags.has(SendFlag::fence)) return std::string(name_of(service)) + " has no fence";
  if (request.flags.has(SendFlag::invalidate))
    return std::string(name_of(service)) + " has no SEND with invalidate";
  return std::nullopt;
}

Refusal atomic_refusal(const SendRequest& request, const DeviceTraits& device) {
  if (!device.features.has(Feature::atomics)) return lacks(device, "atomics");
  if (request.size() != word_size) return "an atomic has 8 bytes, not " + std::to_string(request.size());
  if (device.habits.refuses_unaligned_atomics && request.remote.offset % word_size != 0) {
    return "the word of an atomic must be aligned to 8 bytes";
  }
  return std::nullopt;
}

Refusal message_refusal(const SendRequest& request, const DeviceTraits& device) {
  const Features features = device.features;
  const bool is_send = request.opcode == Opcode::send;
  if (!features.has(Feature::inline_writes) && !is_send && request.is_inline())
    return lacks(device, "inline WRITEs") + (request.value_size != 0 ? ", and a value is inline" : "");
  if (!features.has(Feature::send_immediate) && is_send && request.flags.has(SendFlag::immediate))
    return lacks(device, "a SEND with an immediate");
  return std::nullopt;
}

Refusal window_refusal(const SendRequest& request, const DeviceTraits& device) {
  if (!device.features.has(Feature::memory_windows)) return lacks(device, "memory windows");
  if (request.flags.has(SendFlag::invalidate) &&
      (request.opcode != Opcode::send || request.flags.has(SendFlag::immediate)))
    return "only a SEND without an immediate can invalidate a key";
  if (request.opcode == Opcode::bind && request.local.size() > 1) return "a window has one range";
  return std::nullopt;
}

Refusal send_queue_refusal(const QpSpec& spec, const DeviceTraits& device) {
  const Limits& limits = device.limits;
  if (limits.send_queue_bytes == unlimited || spec.service == Service::ud) return std::nullopt;
  constexpr ByteCount gather_entry = 16;
  constexpr ByteCount inline_header = 4;
  const ByteCount data =
      std::max(gather_entry * std::max(spec.max_gather, 1U), inline_header + spec.max_inline);
  const ByteCount slot = (limits.send_slot_header + data + line_size - 1) / line_size * line_size;
  return over_limit("with this max_inline and max_gather, send_depth", spec.send_depth,
                    limits.send_queue_bytes / slot, device);
}

Refusal setup_refusal(const Operation& operation, const DeviceTraits& device) {
  if (const auto* qp = std::get_if<op::CreateQp>(&operation)) return refusal(qp->spec, device);
  if (const auto* cq = std::get_if<op::CreateCq>(&operation)) return refusal(cq->spec, device);
  if (const auto* srq = std::get_if<op::CreateSrq>(&operation)) return refusal(srq->spec, device);
  return std::nullopt;
}

}  // namespace

std::vector<Remark> unsupported(const Layout& layout, const DeviceTraits& device) {
  std::vector<Remark> remarks;
  for (const auto& [feature, site] : layout.features) {
    if (!(device.features | host_features).has(feature))
      remarks.push_back({site, lacks(device, name_of(feature))});
  }
  for (const SetupStep& step : layout.setup) {
    const Refusal reason = setup_refusal(step.operation, device);
    if (!reason) continue;
    const Remark remark{step.site, *reason};
    if (remarks.empty() || remarks.back() != remark) remarks.push_back(remark);
  }
  return remarks;
}

Refusal refusal(const QpSpec& spec, const DeviceTraits& device) {
  const Limits& limits = device.limits;
  const std::pair<std::string_view, std::pair<std::uint32_t, std::uint32_t>> asked[] = {
      {"send_depth", {spec.send_depth, limits.max_send_depth}},
      {"recv_depth", {spec.recv_depth, limits.max_recv_depth}},
      {"max_inline", {spec.max_inline, limits.max_inline}},
      {"max_gather", {spec.max_gather, limits.max_gather}},
      {"max_reads", {spec.max_reads, limits.max_reads}},
      {"max_incoming_reads", {spec.max_incoming_reads, limits.max_reads}},
  };
  for (const auto& [what, values] : asked) {
    if (Refusal reason = over_limit(what, values.first, values.second, device)) return reason;
  }
  return send_queue_refusal(spec, device);
}

Refusal refusal(const CqSpec& spec, const DeviceTraits& device) {
  return over_limit("the CQ's depth", spec.depth, device.limits.max_cq_depth, device);
}

Refusal refusal(const SrqSpec& spec, const DeviceTraits& device) {
  return over_limit("the SRQ's depth", spec.depth,
                    std::min(device.limits.max_recv_depth, device.limits.max_srq_depth), device);
}

Refusal refusal(const WindowSpec&, const DeviceTraits& device) {
  if (device.features.has(Feature::memory_windows)) return std::nullopt;
  return lacks(device, "memory windows");
}

Refusal refusal(const op::Arm& arm, const DeviceTraits& device) {
  if (!arm.solicited_only || device.features.has(Feature::solicited)) return std::nullopt;
  return lacks(device, "arming for solicited entries");
}

Refusal refusal(const RegionSpec& spec) {
  if (spec.rights.has(Right::local_write) || !spec.rights.meets({Right::remote_write, Right::remote_atomic}))
    return std::nullopt;
  return "remote-write and remote-atomic need local-write";
}

Refusal shortage(const NodeInfo& node, std::size_t regions, ByteCount pinned, const DeviceTraits& device) {
  if (regions >= device.limits.max_regions)
    return node.name + " has all " + std::to_string(regions) + " regions that it can have";
  if (!node.pinned_limit || pinned <= *node.pinned_limit) return std::nullopt;
  return node.name + " would have " + std::to_string(pinned) + " bytes pinned, but its limit is " +
         std::to_string(*node.pinned_limit);
}

void refuse_if(const Refusal& reason) {
  if (reason) throw Violation(ViolationKind::invalid_request, *reason);
}

Refusal refusal(const SendRequest& request, const QpSpec& spec, const DeviceTraits& device) {
  const Features features = device.features;
  if (spec.service != Service::rc) {
    if (Refusal reason = service_refusal(request, spec.service)) return reason;
  }
  if (is_atomic(request.opcode)) {
    if (Refusal reason = atomic_refusal(request, device)) return reason;
  }
  if (request.opcode == Opcode::read && !features.has(Feature::reads)) return lacks(device, "READs");
  if (request.flags.has(SendFlag::fence) && !features.has(Feature::fence))
    return lacks(device, "the fence flag");
  if (!request.flags.has(SendFlag::signaled) && !features.has(Feature::unsignaled)) {
    return lacks(device, "unsignaled requests");
  }
  if (request.flags.has(SendFlag::solicited) && !features.has(Feature::solicited))
    return lacks(device, "the solicited flag");
  if (is_message(request.opcode) && !features.has_all({Feature::inline_writes, Feature::send_immediate})) {
    if (Refusal reason = message_refusal(request, device)) return reason;
  }
  if (is_local(request.opcode) || request.flags.has(SendFlag::invalidate)) {
    if (Refusal reason = window_refusal(request, device)) return reason;
  }
  if (!is_message(request.opcode) && (request.is_inline() || request.flags.has(SendFlag::immediate))) {
    return "only a WRITE or a SEND can be inline or carry an immediate";
  }
  const ByteCount size = request.size();
  if (request.is_inline() && size > spec.max_inline) {
    return beyond("the size of the inline data", size, spec.max_inline, "max_inline");
  }
  if (size > device.limits.max_message) {
    return over_limit("the size of the message", size, device.limits.max_message, device);
  }
  if (request.local.size() <= 1) return std::nullopt;
  if (request.opcode != Opcode::send && request.local.size() > device.limits.max_rdma_gather) {
    return over_limit("the number of gather entries of a READ or WRITE", request.local.size(),
                      device.limits.max_rdma_gather, device);
  }
  return gather_refusal(request.local, spec, device);
}

Refusal refusal(const ReceiveRequest& request, const QpSpec& spec, const DeviceTraits& device) {
  if (spec.srq) return "the queue pair takes its receives from a shared receive queue";
  return request.local.size() > 1 ? gather_refusal(request.local, spec, device) : std::nullopt;
}

}  // namespace verbcheck
