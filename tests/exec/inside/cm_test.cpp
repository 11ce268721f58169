// The connection manager. Debian's own programs cover the usual course; these are the other ones.
#include <arpa/inet.h>
#include <boost/test/unit_test.hpp>
#include <fcntl.h>
#include <rdma/rdma_cma.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <functional>
#include <utility>

#include "rig.hpp"

namespace verbcheck::tests {
namespace {

using OwnedId = std::unique_ptr<rdma_cm_id, void (*)(rdma_cm_id*)>;

struct Heard {
  rdma_cm_event_type type{};
  int status = 0;
  rdma_cm_id* id = nullptr;
  rdma_conn_param terms{};
  std::string private_data;
};

sockaddr_in address_of(const char* host, in_port_t port) { return {AF_INET, port, {inet_addr(host)}}; }

struct Side {
  Side() : id(create_id()) {}

  OwnedId create_id() const {
    rdma_cm_id* created = nullptr;
    BOOST_REQUIRE(rdma_create_id(channel.get(), &created, nullptr, RDMA_PS_TCP) == 0);
    return {created, rdma_destroy_ep};
  }

  Heard hear() const {
    rdma_cm_event* event = nullptr;
    BOOST_REQUIRE(is_readable(channel->fd, patience_ms) && rdma_get_cm_event(channel.get(), &event) == 0);
    const rdma_conn_param& terms = event->param.conn;
    const auto* data = static_cast<const char*>(terms.private_data);
    Heard heard{event->event, event->status, event->id, terms, {data, data + terms.private_data_len}};
    rdma_ack_cm_event(event);
    return heard;
  }

  int bind(sockaddr_in address) const {
    return rdma_bind_addr(id.get(), reinterpret_cast<sockaddr*>(&address));
  }

  Heard resolve(sockaddr_in address) const {
    BOOST_REQUIRE(rdma_resolve_addr(id.get(), nullptr, reinterpret_cast<sockaddr*>(&address), 1) == 0);
    return hear();
  }

  void create_qp() const {
    ibv_qp_init_attr asked{.cap = {4, 4, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    BOOST_REQUIRE(rdma_create_qp(id.get(), nullptr, &asked) == 0);
  }

  int connect(in_port_t port, rdma_conn_param terms = {}) const {
    BOOST_REQUIRE(resolve(address_of("127.0.0.1", port)).type == RDMA_CM_EVENT_ADDR_RESOLVED);
    BOOST_REQUIRE(rdma_resolve_route(id.get(), 1) == 0 && hear().type == RDMA_CM_EVENT_ROUTE_RESOLVED);
    create_qp();
    return rdma_connect(id.get(), &terms);
  }

  ibv_qp_attr attributes() const {
    ibv_qp_attr attributes{};
    ibv_qp_init_attr created{};
    ibv_query_qp(id->qp, &attributes, IBV_QP_STATE, &created);
    return attributes;
  }

  std::unique_ptr<rdma_event_channel, void (*)(rdma_event_channel*)> channel{rdma_create_event_channel(),
                                                                             rdma_destroy_event_channel};
  OwnedId id;
};

struct Meeting {
  Meeting() {
    BOOST_REQUIRE(passive.bind(address_of("0.0.0.0", 0)) == 0 && rdma_listen(passive.id.get(), 1) == 0);
    port = rdma_get_src_port(passive.id.get());
  }

  // From then on, the passive side's id is the request's.
  Heard take_request() {
    Heard request = passive.hear();
    BOOST_REQUIRE(request.type == RDMA_CM_EVENT_CONNECT_REQUEST);
    passive.id.reset(request.id);
    passive.create_qp();
    return request;
  }

  Side passive;
  Side active;
  in_port_t port = 0;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(connection_manager)

BOOST_FIXTURE_TEST_CASE(each_end_gets_the_terms_of_the_other, Meeting) {
  active.connect(port, {.private_data = "hello",
                        .private_data_len = 5,
                        .responder_resources = 0,
                        .initiator_depth = 2,
                        .retry_count = 3,
                        .rnr_retry_count = 4});
  const Heard request = take_request();
  BOOST_TEST(request.private_data == "hello" + std::string(51, '\0'));
  BOOST_CHECK(request.terms.responder_resources == 2 && request.terms.initiator_depth == 0);
  BOOST_TEST(rdma_get_dst_port(passive.id.get()) == rdma_get_src_port(active.id.get()));
  rdma_conn_param reply{.responder_resources = 1, .rnr_retry_count = 5};
  BOOST_REQUIRE(rdma_accept(passive.id.get(), &reply) == 0);
  BOOST_TEST(active.hear().type == RDMA_CM_EVENT_ESTABLISHED);
  BOOST_TEST(passive.hear().type == RDMA_CM_EVENT_ESTABLISHED);

  const ibv_qp_attr caller = active.attributes();
  const ibv_qp_attr callee = passive.attributes();
  BOOST_CHECK(caller.qp_state == IBV_QPS_RTS && caller.dest_qp_num == passive.id->qp->qp_num);
  BOOST_CHECK(caller.retry_cnt == 3 && callee.retry_cnt == 3 && caller.rnr_retry == 5 &&
              callee.rnr_retry == 4);
  BOOST_CHECK(caller.max_rd_atomic == 1 && callee.max_dest_rd_atomic == 1);
  BOOST_TEST((caller.qp_access_flags & IBV_ACCESS_REMOTE_READ) == 0U);
  BOOST_TEST((callee.qp_access_flags & IBV_ACCESS_REMOTE_READ) != 0U);

  BOOST_TEST(rdma_disconnect(active.id.get()) == 0);
  BOOST_CHECK(active.hear().type == RDMA_CM_EVENT_DISCONNECTED &&
              passive.hear().type == RDMA_CM_EVENT_DISCONNECTED);
  BOOST_CHECK(active.attributes().qp_state == IBV_QPS_ERR && passive.attributes().qp_state == IBV_QPS_RTS);
}

BOOST_AUTO_TEST_CASE(a_disconnection_does_not_pass_a_completion) {
  for (int round = 0; round < 16; ++round) {
    Meeting meeting;
    auto& [passive, active, port] = meeting;
    active.connect(port, {.rnr_retry_count = 7});
    meeting.take_request();
    ibv_recv_wr receive{};
    ibv_send_wr send{.opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED};
    ibv_recv_wr* no_receive = nullptr;
    ibv_send_wr* no_send = nullptr;
    ibv_post_recv(passive.id->qp, &receive, &no_receive);
    rdma_accept(passive.id.get(), nullptr);
    active.hear();
    ibv_req_notify_cq(passive.id->recv_cq, 0);
    ibv_post_send(active.id->qp, &send, &no_send);
    BOOST_REQUIRE(is_readable(passive.id->recv_cq_channel->fd, patience_ms));
    rdma_disconnect(passive.id.get());
    BOOST_TEST(active.hear().type == RDMA_CM_EVENT_DISCONNECTED);
    ibv_wc sent{};
    BOOST_CHECK(ibv_poll_cq(active.id->send_cq, 1, &sent) == 1 && sent.status == IBV_WC_SUCCESS);
  }
}

BOOST_FIXTURE_TEST_CASE(a_rejection_says_why, Meeting) {
  active.connect(port);
  take_request();
  BOOST_TEST(rdma_reject(passive.id.get(), "no", 2) == 0);
  const Heard answer = active.hear();
  BOOST_CHECK(answer.type == RDMA_CM_EVENT_REJECTED && answer.status == 28 &&
              answer.private_data.starts_with("no"));

  const Side late;
  late.connect(port);
  BOOST_TEST(late.hear().status == 8, "nobody listens any more");
}

BOOST_FIXTURE_TEST_CASE(a_listener_takes_its_unread_requests_with_it, Meeting) {
  active.connect(port);
  const Side elsewhere;
  BOOST_TEST(rdma_migrate_id(passive.id.get(), elsewhere.channel.get()) == 0);
  BOOST_CHECK(!is_readable(passive.channel->fd, 100) && is_readable(elsewhere.channel->fd, 0));
  passive.id.reset();
  BOOST_TEST(!is_readable(elsewhere.channel->fd, 0));
  BOOST_TEST(active.hear().type == RDMA_CM_EVENT_REJECTED);
}

// `child` is what a fork has returned. The child connects, and ends.
void expect_disconnection(Meeting& meeting, pid_t child) {
  if (child == 0) {
    const Side doomed;
    doomed.connect(meeting.port);
    _exit(doomed.hear().type == RDMA_CM_EVENT_ESTABLISHED ? 0 : 1);
  }
  meeting.take_request();
  rdma_accept(meeting.passive.id.get(), nullptr);
  BOOST_TEST(meeting.passive.hear().type == RDMA_CM_EVENT_ESTABLISHED);
  BOOST_TEST(meeting.passive.hear().type == RDMA_CM_EVENT_DISCONNECTED);
  int status = 1;
  BOOST_CHECK(waitpid(child, &status, 0) == child && status == 0);
}

BOOST_FIXTURE_TEST_CASE(the_peer_of_a_process_that_dies_is_disconnected, Meeting) {
  expect_disconnection(*this, fork());
}

// Unlike fork, the system call runs no handlers of pthread_atfork.
BOOST_FIXTURE_TEST_CASE(a_child_of_a_raw_clone_has_connections_of_its_own, Meeting) {
  expect_disconnection(*this, static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)));
}

BOOST_FIXTURE_TEST_CASE(misuse_fails_as_it_does_in_the_kernel, Meeting) {
  BOOST_CHECK(active.bind(address_of("127.0.0.1", port)) == -1 && errno == EADDRINUSE);
  BOOST_CHECK(rdma_resolve_route(active.id.get(), 1) == -1 && errno == EINVAL);
  BOOST_CHECK(rdma_disconnect(active.id.get()) == -1 && errno == EINVAL);
  const std::string too_much(57, 'x');
  BOOST_CHECK(active.connect(port, {too_much.data(), 57}) == -1 && errno == EINVAL);

  rdma_cm_event* none = nullptr;
  fcntl(active.channel->fd, F_SETFL, O_NONBLOCK);
  BOOST_CHECK(rdma_get_cm_event(active.channel.get(), &none) == -1 && errno == EAGAIN);
}

BOOST_AUTO_TEST_SUITE_END()

// These run with --link iwarp.
BOOST_AUTO_TEST_SUITE(iwarp, *boost::unit_test::disabled())

BOOST_FIXTURE_TEST_CASE(only_the_connection_manager_connects, Meeting) {
  BOOST_REQUIRE(active.resolve(address_of("127.0.0.1", port)).type == RDMA_CM_EVENT_ADDR_RESOLVED);
  BOOST_REQUIRE(rdma_resolve_route(active.id.get(), 1) == 0);
  const ibv_device& device = *active.id->verbs->device;
  BOOST_CHECK(device.node_type == IBV_NODE_RNIC && device.transport_type == IBV_TRANSPORT_IWARP);
  rdma_conn_param no_queue_pair{.qp_num = 77};
  BOOST_CHECK(rdma_connect(active.id.get(), &no_queue_pair) == -1 && errno == EINVAL);

  active.create_qp();
  ibv_qp_attr wish{.qp_state = IBV_QPS_RTR};
  BOOST_TEST(ibv_modify_qp(active.id->qp, &wish, IBV_QP_STATE) == 0);
  wish.qp_state = IBV_QPS_RTS;
  BOOST_TEST(ibv_modify_qp(active.id->qp, &wish, IBV_QP_STATE) == EINVAL);
  ibv_qp_init_attr datagrams{
      .send_cq = active.id->send_cq, .recv_cq = active.id->recv_cq, .qp_type = IBV_QPT_UD};
  BOOST_CHECK(ibv_create_qp(active.id->pd, &datagrams) == nullptr && errno == EOPNOTSUPP);
}

BOOST_FIXTURE_TEST_CASE(private_data_keeps_its_length_and_a_rejection_is_an_errno, Meeting) {
  const std::string greeting(200, 'x');
  active.connect(port, {.private_data = greeting.data(), .private_data_len = 200});
  BOOST_TEST(take_request().private_data == greeting);
  BOOST_REQUIRE(rdma_reject(passive.id.get(), "no", 2) == 0);
  const Heard answer = active.hear();
  BOOST_CHECK(answer.type == RDMA_CM_EVENT_REJECTED && answer.status == -ECONNREFUSED);
  BOOST_TEST(answer.private_data == "no");
}

BOOST_AUTO_TEST_CASE(the_end_of_one_queue_pair_closes_the_connection_and_flushes_the_other) {
  const std::function<void(rdma_cm_id*)> endings[] = {
      rdma_disconnect, [](rdma_cm_id* id) { ibv_destroy_qp(std::exchange(id->qp, nullptr)); },
      [](rdma_cm_id* id) {
        ibv_qp_attr failed{.qp_state = IBV_QPS_ERR};
        ibv_modify_qp(id->qp, &failed, IBV_QP_STATE);
      },
      [](rdma_cm_id* id) {
        ibv_sge no_key{reinterpret_cast<std::uintptr_t>(id), 1, 0};
        ibv_send_wr send{.sg_list = &no_key, .num_sge = 1, .opcode = IBV_WR_SEND};
        ibv_send_wr* refused = nullptr;
        ibv_post_send(id->qp, &send, &refused);
      }};
  for (const auto& end : endings) {
    Meeting meeting;
    auto& [passive, active, port] = meeting;
    active.connect(port);
    meeting.take_request();
    ibv_recv_wr receive{};
    ibv_recv_wr* refused = nullptr;
    BOOST_REQUIRE(ibv_post_recv(passive.id->qp, &receive, &refused) == 0);
    BOOST_REQUIRE(rdma_accept(passive.id.get(), nullptr) == 0);
    BOOST_CHECK(active.hear().type == RDMA_CM_EVENT_ESTABLISHED &&
                passive.hear().type == RDMA_CM_EVENT_ESTABLISHED);
    BOOST_TEST(active.attributes().qp_state == IBV_QPS_RTS);

    ibv_req_notify_cq(passive.id->recv_cq, 0);
    end(active.id.get());
    BOOST_CHECK(active.hear().type == RDMA_CM_EVENT_DISCONNECTED &&
                passive.hear().type == RDMA_CM_EVENT_DISCONNECTED);
    BOOST_REQUIRE(is_readable(passive.id->recv_cq_channel->fd, patience_ms));
    ibv_wc flushed{};
    BOOST_CHECK(ibv_poll_cq(passive.id->recv_cq, 1, &flushed) == 1 && flushed.status == IBV_WC_WR_FLUSH_ERR);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
