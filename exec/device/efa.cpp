// What an EFA device does beyond the rules of its profile. The source is rdma-core's providers/efa.
#include "exec/wire/efa.hpp"

#include "exec/device/verbs_device.hpp"

namespace verbcheck::exec {
namespace {

// The device's own statuses, enum efa_io_comp_status. libfabric goes by these.
std::uint32_t efa_status_of(Status status) {
  switch (status) {
    case Status::success: return 0;
    case Status::wr_flush_err: return 1;
    case Status::loc_prot_err: return 5;
    case Status::loc_len_err: return 6;
    case Status::rem_access_err: return 7;
    case Status::rem_abort_err: return 8;
    case Status::rem_inv_rd_req_err: return 9;
    case Status::rnr_retry_exc_err: return 10;
    case Status::rem_inv_req_err: return 11;
    case Status::bad_resp_err: return 12;
    case Status::resp_timeout_err: return 13;
    case Status::rem_op_err: return 14;
    default: return 2;  // An internal error of the queue pair.
  }
}

}  // namespace

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::CreateAddressHandle& asked) {
  if (asked.efa_port) contexts_[index_of(caller.context)].addressed_ports.insert(*asked.efa_port);
  return {};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::DestroyAddressHandle& asked) {
  contexts_[index_of(caller.context)].addressed_ports.extract(asked.efa_port);
  return {};
}

bool VerbsDevice::has_address_of(NodeId context, NodeId other) const {
  return contexts_[index_of(context)].addressed_ports.contains(port_of(other).index);
}

void VerbsDevice::perform_on_efa(const model::Event& event, const Post& post) {
  const Opcode opcode = device_.qps()[event.owner].requests[event.item].work.opcode;
  const bool is_rdma = event.kind == model::EventKind::deliver && opcode != Opcode::send;
  if (!is_rdma || has_address_of(post.peer->context, post.context)) return device_.perform(event, memory_);
  device_.refuse_delivery(
      event, {Status::rem_op_err,
              "the responder has no address handle for the requester, which EFA needs for RDMA"});
}

// A queue pair with no peer of its own cannot tell who retries for its receives.
void VerbsDevice::wake_srd_senders(QpId receiver) {
  if (traits_.habits.ignores_rnr_retry || device_.qp(receiver).receives.posted.size() > 1) return;
  for (const QpId sender : nics_.occupied()) nics_.recover_soon(sender);
}

// The opcode is valid in a failed entry too, and a READ's is that of a SEND.
void VerbsDevice::adapt_to_efa(CompletionRing::Entry& entry, const Completion& completion,
                               const Post* sender) const {
  const bool is_write = completion.opcode == Opcode::write;
  entry.qp_num = number_of(id_at<Handle>(entry.qp_num), link_);
  entry.vendor_err = efa_status_of(completion.status);
  if (!completion.is_receive) {
    entry.opcode = is_write ? IBV_WC_RDMA_WRITE : IBV_WC_SEND;
    entry.byte_len = 0;
    return;
  }
  entry.opcode = is_write && completion.status == Status::success ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
  if (sender == nullptr) return;
  entry.src_qp = number_of(sender->qp, link_);
  entry.source_port = port_of(sender->context).index;
  entry.slid = has_address_of(device_.qp(completion.qp).node, sender->context) ? entry.source_port
                                                                               : efa::unknown_sender;
}

}  // namespace verbcheck::exec
