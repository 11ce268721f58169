// The calls by which two ids meet and part.
#include "objects.hpp"

namespace verbcheck::exec::cm {
namespace {

// The room for private data in InfiniBand's messages. The other end gets all of it, filled up with zeros.
struct Room {
  std::uint8_t connected;
  std::uint8_t datagram;
};
constexpr Room in_request{56, 180};
constexpr Room in_reply{196, 136};
constexpr Room in_rejection{148, 136};

constexpr std::uint8_t most_retries = 7;

Terms with_private_data(const Identifier& id, const void* data, std::uint8_t size, Room room) {
  Terms terms{.port = Process::current().port(),
              .private_size = is_datagram(id) ? room.datagram : room.connected};
  // iWARP carries as many bytes as are given.
  if (terms.port.is_iwarp()) terms.private_size = data == nullptr ? 0 : size;
  if (data == nullptr) return terms;
  if (size > terms.private_size) fail(EINVAL);
  std::memcpy(terms.private_data.data(), data, size);
  return terms;
}

// `usual` stands in for RDMA_MAX_RESP_RES and RDMA_MAX_INIT_DEPTH.
std::uint8_t reads_allowed(std::uint8_t asked, std::uint8_t usual) {
  const std::uint8_t most = Process::current().max_reads();
  if (asked == RDMA_MAX_RESP_RES) return std::min(usual, most);
  if (asked > most) fail(EINVAL);
  return asked;
}

Terms terms_of(const Identifier& id, const rdma_conn_param* given, Room room) {
  if (given == nullptr && id.qp == nullptr) fail(EINVAL);
  const rdma_conn_param asked = given != nullptr ? *given
                                                 : rdma_conn_param{.responder_resources = RDMA_MAX_RESP_RES,
                                                                   .initiator_depth = RDMA_MAX_INIT_DEPTH,
                                                                   .retry_count = most_retries,
                                                                   .rnr_retry_count = most_retries};
  Terms terms = with_private_data(id, asked.private_data, asked.private_data_len, room);
  terms.qp_number = id.qp != nullptr ? id.qp->qp_num : asked.qp_num;
  terms.has_srq = id.qp != nullptr ? id.qp->srq != nullptr : asked.srq;
  if (is_datagram(id)) return terms;
  terms.responder_resources = reads_allowed(asked.responder_resources, id.responder_resources);
  terms.initiator_depth = reads_allowed(asked.initiator_depth, id.initiator_depth);
  terms.flow_control = asked.flow_control;
  terms.retry_count = std::min(asked.retry_count, most_retries);
  terms.rnr_retry_count = std::min(asked.rnr_retry_count, most_retries);
  return terms;
}

}  // namespace
}  // namespace verbcheck::exec::cm

using namespace verbcheck::exec;
using namespace verbcheck::exec::cm;

int rdma_connect(rdma_cm_id* id, rdma_conn_param* conn_param) {
  enter("rdma_connect", id);
  return minus_one_on_error([&] {
    const Terms terms = terms_of(self(id), conn_param, in_request);
    self(id).retry_count = terms.retry_count;
    ask_and_await(self(id), Connect{self(id).id, terms});
  });
}

int rdma_accept(rdma_cm_id* id, rdma_conn_param* conn_param) {
  enter("rdma_accept", id);
  return minus_one_on_error([&] {
    Identifier& passive = self(id);
    const Terms terms = terms_of(passive, conn_param, in_reply);
    if (is_datagram(passive)) return void(ask(Accept{passive.id, terms}));
    passive.responder_resources = terms.responder_resources;
    passive.initiator_depth = terms.initiator_depth;
    if (!is_iwarp()) make_ready(passive);
    ask_and_await(passive, Accept{passive.id, terms});
  });
}

int rdma_reject(rdma_cm_id* id, const void* private_data, uint8_t private_data_len) {
  enter("rdma_reject", id);
  return minus_one_on_error([&] {
    ask(Reject{self(id).id, with_private_data(self(id), private_data, private_data_len, in_rejection)});
  });
}

int rdma_reject_ece(rdma_cm_id* id, const void* private_data, uint8_t private_data_len) {
  return rdma_reject(id, private_data, private_data_len);
}

int rdma_establish(rdma_cm_id* id) {
  enter("rdma_establish", id);
  return minus_one_on_error([&] {
    if (id->qp != nullptr) fail(EINVAL);
    ask(Establish{self(id).id});
  });
}

// It makes up for a lost message, and none is lost here, only late.
int rdma_notify(rdma_cm_id*, ibv_event_type event) {
  return minus_one_on_error([&] { fail(event == IBV_EVENT_COMM_EST ? EISCONN : EINVAL); });
}

// A synchronous id's event stays in its channel, where it may have been for long.
int rdma_disconnect(rdma_cm_id* id) {
  enter("rdma_disconnect", id);
  return minus_one_on_error([&] {
    if (!is_iwarp()) flush(self(id));
    ask(Disconnect{self(id).id});
  });
}
