#include "model/profiles/costs.hpp"

#include <array>

namespace verbcheck::model {
namespace {

using enum CostUnit;

constexpr auto table = std::to_array<CostInfo>({
    {"post", time, &Costs::post, "The thread builds one send request"},
    {"post_gather", time, &Costs::post_gather, "The thread adds each gather entry after the first"},
    {"post_receive", time, &Costs::post_receive, "The thread posts one receive"},
    {"doorbell", time, &Costs::doorbell, "The thread tells the NIC: once for a post, or for a whole chain"},
    {"inline_bandwidth", bandwidth, &Costs::inline_bandwidth, "The thread writes inline data to the NIC"},
    {"poll", time, &Costs::poll, "The thread takes one completion"},
    {"empty_poll", time, &Costs::empty_poll, "The thread finds a CQ empty, or a queue full"},
    {"arm", time, &Costs::arm, "The thread asks for a completion event"},
    {"wake_up", time, &Costs::wake_up, "From an event until the thread that slept on it runs"},
    {"load", time, &Costs::load, "One load, and so each location that a thread polls"},
    {"store", time, &Costs::store, "One store"},
    {"cpu_fence", time, &Costs::cpu_fence, "A CPU fence or CPU atomic"},
    {"side_channel", time, &Costs::side_channel,
     "From a signal or the last arrival at a barrier until a waiter runs"},
    {"copy_bandwidth", bandwidth, &Costs::copy_bandwidth, "One core copies, fills or compares memory"},
    {"context_switch", time, &Costs::context_switch, "A shared core goes to another thread"},
    {"time_slice", time, &Costs::time_slice, "How long a thread that runs or spins keeps a shared core"},
    {"remote_socket", time, &Costs::remote_socket,
     "Added to each post, poll, access or DMA that crosses sockets"},
    {"unpinned_slowdown", ratio, &Costs::unpinned_slowdown,
     "How much longer all work takes on a thread that is not pinned"},
    {"nic_latency", time, &Costs::nic_latency, "A packet passes through a NIC, on its way out or in"},
    {"nic_request", time, &Costs::nic_request, "The NIC's send engine is held for each request"},
    {"nic_gather", time, &Costs::nic_gather, "The send engine is held for each gather entry after the first"},
    {"nic_receive", time, &Costs::nic_receive, "The NIC's receive engine is held for each WRITE or SEND"},
    {"nic_read", time, &Costs::nic_read, "The receive engine is held for each READ"},
    {"nic_atomic", time, &Costs::nic_atomic, "The receive engine is held for each atomic"},
    {"receive_match", time, &Costs::receive_match, "A SEND or immediate finds its receive"},
    {"read_latency", time, &Costs::read_latency,
     "Added at the responder to each READ or atomic; it holds nothing"},
    {"buffering_bandwidth", bandwidth, &Costs::buffering_bandwidth,
     "Both NICs take a packet in whole before they pass it on, which delays a message by one packet at this "
     "rate"},
    {"message_gap", time, &Costs::message_gap,
     "A queue pair pauses between messages; others can use the pause"},
    {"read_gap", time, &Costs::read_gap, "A queue pair pauses between answers to READs"},
    {"page_lookup", time, &Costs::page_lookup, "A queue pair pauses for each page of a message"},
    {"ordered_pause", time, &Costs::ordered_pause,
     "A queue pair pauses before the last line of an `ordered` request"},
    {"outstanding_reads", count, &Costs::outstanding_reads,
     "READs and atomics in flight on a queue pair that sets no `max_reads`; 0 for any number"},
    {"qp_cache", count, &Costs::qp_cache, "Queue pairs whose state the NIC holds; 0 for all"},
    {"qp_cache_miss", time, &Costs::qp_cache_miss, "An engine is held while it fetches a queue pair's state"},
    {"doorbell_latency", time, &Costs::doorbell_latency, "From the doorbell until the NIC has the request"},
    {"dma_read", time, &Costs::dma_read,
     "The NIC's round trip to memory, for data that is not inline or the requests of a chain"},
    {"dma_write", time, &Costs::dma_write, "From the NIC until data or a completion is in memory"},
    {"completion_write", time, &Costs::completion_write, "A completion follows its data by this much"},
    {"pcie_bandwidth", bandwidth, &Costs::pcie_bandwidth, "Payload over a NIC's PCIe link, each way"},
    {"gpu_bandwidth", bandwidth, &Costs::gpu_bandwidth, "Payload over a GPU's PCIe link, each way"},
    {"pcie_switch_bandwidth", bandwidth, &Costs::pcie_switch_bandwidth,
     "Payload between a PCIe switch and its socket, each way"},
    {"pcie_switch_latency", time, &Costs::pcie_switch_latency,
     "Added to a DMA for each link between a PCIe switch and its socket"},
    {"socket_bandwidth", bandwidth, &Costs::socket_bandwidth, "Payload from one socket to the others"},
    {"memory_bandwidth", bandwidth, &Costs::memory_bandwidth, "A socket's memory, reads and writes together"},
    {"gpu_flush", time, &Costs::gpu_flush, "From a NIC's store until a GPU sees it, and a flush"},
    {"nvlink_bandwidth", bandwidth, &Costs::nvlink_bandwidth, "Payload over all NVLinks of a GPU, each way"},
    {"nvlink_latency", time, &Costs::nvlink_latency, "From one GPU to another over NVLink"},
    {"window_latency", time, &Costs::window_latency,
     "From a store to another node's memory until it is there; a load takes twice that"},
    {"window_bandwidth", bandwidth, &Costs::window_bandwidth,
     "All stores of one node to the memory of others"},
    {"uncached_bandwidth", bandwidth, &Costs::uncached_bandwidth,
     "One thread accesses another node's memory without write combining"},
    {"combining_bandwidth", bandwidth, &Costs::combining_bandwidth,
     "One thread stores to another node's memory with write combining"},
    {"link_bandwidth", bandwidth, &Costs::link_bandwidth, "A network link, each way, after line coding",
     true},
    {"hop_latency", time, &Costs::hop_latency, "Each network link that a packet crosses"},
    {"mtu", bytes, &Costs::mtu, "The most payload in a packet", true},
    {"header", bytes, &Costs::header, "Added to each packet on the wire: 28 on InfiniBand, 82 on RoCEv2"},
    {"store_and_forward", ratio, &Costs::store_and_forward,
     "How much of a packet a switch takes in before it sends it on; 0 is cut-through"},
    {"switch_buffer", bytes, &Costs::switch_buffer, "The most that waits in a switch for one full link"},
    {"acknowledge", time, &Costs::acknowledge, "The responder makes an acknowledgement"},
    {"connect", time, &Costs::connect, "Setting up a connection"},
    {"create_queue", time, &Costs::create_queue, "A thread creates, changes or destroys a queue"},
    {"registration", time, &Costs::registration, "Registering or attaching memory"},
    {"registration_page", time, &Costs::registration_page, "Added to that for each page"},
    {"deregistration", time, &Costs::deregistration, "Taking a registration away"},
    {"cold_miss", time, &Costs::cold_miss, "The first use of a cold buffer"},
    {"cold_decay", ratio, &Costs::cold_decay, "What is left of that cost after each use"},
    {"eager_limit", bytes, &Costs::eager_limit,
     "The largest message that a messaging library sends without a rendezvous"},
    {"rendezvous", time, &Costs::rendezvous, "The library's own work for each rendezvous"},
    {"jitter", ratio, &Costs::jitter,
     "Each delay of a thread or NIC varies by up to this share, drawn from the seed"},
});
static_assert(sizeof(Costs) == table.size() * sizeof(double), "every cost needs a row");

}  // namespace

std::span<const CostInfo> cost_table() { return table; }

Costs wire_only(const Costs& costs) {
  Costs bare = costs;
  for (const CostInfo& cost : table) {
    if (!cost.positive) bare.*cost.member = 0;
  }
  bare.hop_latency = costs.hop_latency;
  return bare;
}

}  // namespace verbcheck::model
