// What a program is made of, apart from the steps of its threads. Lists are indexed by id.
#pragma once

#include <string>
#include <vector>

#include "device_traits.hpp"
#include "hardware.hpp"
#include "operation.hpp"

namespace verbcheck {

enum class CpuModel : std::uint8_t { x86, arm };
Spellings spellings(CpuModel);

struct NodeInfo {
  std::string name;
  CpuModel cpu = CpuModel::x86;
  std::optional<ByteCount> pinned_limit;  // Each registration pins the whole pages that it touches.
  NodeHardware hardware;
};

struct ThreadInfo {
  std::string name;
  NodeId node{};
  ThreadPlacement placement;
};

// A buffer or a queue, whether the set-up or a thread creates it. The name is without the node's.
struct ObjectInfo {
  std::string name;
  NodeId node{};
};

// Where a queue pair's traffic goes, whenever it is created.
struct QpRoute {
  std::uint32_t nic = 0;
  std::optional<QpId> peer;  // None if only a thread says.
};

struct BarrierInfo {
  std::string name;
  std::vector<ThreadId> parties;
};

enum class Fault : std::uint8_t { dead_peer, link_down, lost_datagram, lost_ack, port_flap };
Spellings spellings(Fault);

struct FaultPlan {
  std::uint32_t budget = 0;  // For each execution, over all kinds.
  EnumSet<Fault> kinds;
  std::vector<NodeId> mortal;  // The nodes that dead_peer may take. If there are any, only their ports flap.
  std::vector<QpId> qps;  // Ascending. If there are any, faults of links spare the requests of all others.
  // For timed runs: when a fault happens, and for how long a link or a port stays down. Unset, the seed
  // picks.
  std::optional<Nanoseconds> at;
  std::optional<Nanoseconds> duration;
  bool is_default = false;  // The program names no faults.
};

// Where a program names no faults. `is_lossy`: it has a queue pair that is not RC.
inline FaultPlan default_faults(bool is_lossy) {
  return is_lossy ? FaultPlan{.budget = 1, .kinds = {Fault::lost_datagram}, .is_default = true}
                  : FaultPlan{.is_default = true};
}

struct SetupStep {
  NodeId node{};
  Operation operation;
  Site site = Site::none;
};

struct FeatureUse {
  Feature feature{};
  Site site = Site::none;
};

struct Layout {
  std::vector<NodeInfo> nodes;
  std::vector<ThreadInfo> threads;
  std::vector<ObjectInfo> buffers;
  std::vector<ObjectInfo> qps;
  std::vector<ObjectInfo> cqs;
  std::vector<ObjectInfo> srqs;
  std::vector<std::string> signals;
  std::vector<BarrierInfo> barriers;
  std::vector<std::string> measures;
  std::vector<std::string> observed;  // The names of an Outcome's values.

  // Done in order, and not timed, before any thread starts. Every Connect comes after every creation.
  std::vector<SetupStep> setup;

  ViolationKinds allowed;
  FaultPlan faults;
  std::vector<FeatureUse> features;  // The first use of each, from Feature::uc on.
  Network network;

  // For real devices. A program that does not know them beforehand leaves these as they are.
  std::vector<QpRoute> routes;                    // One for each queue pair.
  std::uint32_t most_gather_entries = unlimited;  // Of any request or receive.
};

}  // namespace verbcheck
