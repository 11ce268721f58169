// Copies the device's completions and events to where the processes find them.
#include "exec/device/verbs_device.hpp"

namespace verbcheck::exec {
namespace {

ibv_wc_opcode opcode_of(const Completion& completion) {
  if (completion.is_receive)
    return completion.opcode == Opcode::write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
  static constexpr std::array opcodes{IBV_WC_RDMA_WRITE, IBV_WC_SEND,    IBV_WC_RDMA_READ, IBV_WC_FETCH_ADD,
                                      IBV_WC_COMP_SWAP,  IBV_WC_BIND_MW, IBV_WC_LOCAL_INV};
  return opcodes[index_of(completion.opcode)];
}

// The other fields of a failed completion are undefined. They stay zero, so a failed receive looks like a
// SEND.
ibv_wc entry_for(const Completion& completion, Handle qp) {
  ibv_wc entry{.wr_id = completion.id, .status = static_cast<ibv_wc_status>(completion.status)};
  entry.qp_num = static_cast<std::uint32_t>(qp);
  if (completion.status != Status::success) return entry;
  entry.opcode = opcode_of(completion);
  entry.byte_len = static_cast<std::uint32_t>(completion.size);
  entry.imm_data = completion.immediate;
  entry.wc_flags = completion.has_immediate ? IBV_WC_WITH_IMM : 0;
  return entry;
}

ibv_event_type type_of(AsyncEventKind kind) {
  static constexpr std::array types{IBV_EVENT_QP_FATAL,          IBV_EVENT_QP_REQ_ERR,
                                    IBV_EVENT_QP_ACCESS_ERR,     IBV_EVENT_QP_LAST_WQE_REACHED,
                                    IBV_EVENT_SRQ_LIMIT_REACHED, IBV_EVENT_PORT_ERR,
                                    IBV_EVENT_PORT_ACTIVE};
  return types[index_of(kind)];
}

}  // namespace

// `sender` is the message that a receive has taken. The library sees the entries at the next flush.
void VerbsDevice::copy_entries(CqId id, const Post* sender) {
  Cq& cq = *cqs_.in_slot(id);
  const model::CompletionQueue& queue = device_.cq(id);
  const model::Ring<model::CqEntry>& entries = queue.entries;
  if (cq.added - cq.polled == entries.size()) return;
  for (; cq.added - cq.polled < entries.size(); ++cq.added) {
    const Completion& completion = entries[entries.first_number() + cq.added - cq.polled].completion;
    CompletionRing::Entry& entry = cq.ring.at(cq.added) = {
        entry_for(completion, qps_.in_slot(completion.qp)->handle), static_cast<std::uint64_t>(world_.now())};
    const bool has_arrived = sender != nullptr && completion.status == Status::success;
    if (has_arrived && deferred_sends_.contains(sender->serial)) entry.deferred_send = sender->serial;
    if (link_ == LinkType::efa) adapt_to_efa(entry, completion, sender);
    if (!has_arrived || link_ == LinkType::efa) continue;
    entry.src_qp = static_cast<std::uint32_t>(sender->qp);
    entry.slid = port_of(sender->context).lid();
    if (completion.invalidated != Key{}) {
      entry.wc_flags |= IBV_WC_WITH_INV;
      entry.invalidated_rkey = regions_[index_of(completion.invalidated)].window_key;
    }
    entry.sl = sender->route.sl;
    if (sender->route.is_global != 0) entry.wc_flags |= IBV_WC_GRH;
  }
  if (std::exchange(cq.is_flushed, false)) unflushed_cqs_.push_back(cq.handle);
  if (!queue.events.empty()) ++notices_;
  filled_cqs_.push_back(cq.handle);
  note_change(cq.context);
}

bool VerbsDevice::is_empty(Handle cq) const {
  const Cq* found = cqs_.find(cq);
  return found != nullptr && found->added == found->polled;
}

void VerbsDevice::flush() {
  finish_stores();
  for (const Handle handle : unflushed_cqs_) {
    Cq* cq = cqs_.find(handle);
    if (cq == nullptr) continue;
    cq->is_flushed = true;
    cq->ring.added().store(cq->added, std::memory_order_release);
    while (device_.take_cq_event(id_of<CqId>(handle))) {
      if (const Channel* channel = channels_.find(cq->channel)) channel->pipe.send({handle});
    }
  }
  unflushed_cqs_.clear();
  for (const NodeId context : std::exchange(unflushed_contexts_, {})) send_async_events(context);
}

// Follows the device, if that has taken the queue pair's entries out. The library holds off its polls.
void VerbsDevice::purge_entries(CqId id, Handle qp, Caller caller) {
  Cq& cq = *cqs_.in_slot(id);
  if (cq.added - cq.polled == device_.cq(id).entries.size()) return;
  std::uint64_t kept = cq.polled;
  for (std::uint64_t position = cq.polled; position < cq.added; ++position) {
    const CompletionRing::Entry& entry = cq.ring.at(position);
    if (entry.qp_num != index_of(qp)) {
      cq.ring.at(kept++) = entry;
    } else if (entry.status == IBV_WC_SUCCESS) {
      findings_.note(
          "a queue pair was destroyed or reset, and took a successful completion out of its CQ unpolled",
          {{"called", caller}});
    }
  }
  cq.ring.added() = cq.added = kept;
}

void VerbsDevice::look_for_async_events(NodeId context) {
  if (device_.node(context).async_events.empty()) return;
  if (std::exchange(contexts_[index_of(context)].has_async_events, true)) return;
  unflushed_contexts_.push_back(context);
  ++notices_;
  note_change(context);
}

void VerbsDevice::send_async_events(NodeId context) {
  contexts_[index_of(context)].has_async_events = false;
  const auto handle_in = [](const auto* object) { return object == nullptr ? Handle::none : object->handle; };
  while (const std::optional<AsyncEvent> event = device_.take_async_event(context)) {
    if (!is_open(context)) continue;
    const NoticePipe& pipe = *contexts_[index_of(context)].async_events;
    const ibv_event_type type = type_of(event->kind);
    if (concerns_port(type)) {
      pipe.send({.type = type});
      continue;
    }
    const Handle subject = concerns_srq(type) ? handle_in(srqs_.in_slot(event->subject))
                                              : handle_in(qps_.in_slot(event->subject));
    if (subject != Handle::none) pipe.send({subject, type});
  }
}

}  // namespace verbcheck::exec
