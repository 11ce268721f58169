// A client sends numbered messages to a server, which checks them. The client has a bug.
// Usage: messages server, or messages client
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { count = 4 };

static int numbers[count];

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static struct rdma_cm_id* create_endpoint(int flags) {
  struct rdma_addrinfo hints = {.ai_flags = flags, .ai_port_space = RDMA_PS_TCP}, *address;
  struct ibv_qp_init_attr queues = {.cap = {count, count, 1, 1, 0}, .sq_sig_all = 1};
  struct rdma_cm_id* id;
  require(rdma_getaddrinfo("127.0.0.1", "7471", &hints, &address) == 0, "find the address");
  require(rdma_create_ep(&id, address, NULL, &queues) == 0, "create the endpoint");
  rdma_freeaddrinfo(address);
  return id;
}

static void server(void) {
  struct rdma_cm_id *listener = create_endpoint(RAI_PASSIVE), *id;
  require(rdma_listen(listener, 1) == 0 && rdma_get_request(listener, &id) == 0, "wait for the client");
  struct ibv_mr* region = rdma_reg_msgs(id, numbers, sizeof numbers);
  require(region != NULL, "register");
  for (int i = 0; i < count; ++i)
    require(rdma_post_recv(id, NULL, &numbers[i], sizeof(int), region) == 0, "post a receive");
  require(rdma_accept(id, NULL) == 0, "accept");
  for (int i = 0; i < count; ++i) {
    struct ibv_wc done;
    require(rdma_get_recv_comp(id, &done) == 1 && done.status == IBV_WC_SUCCESS, "receive");
    require(numbers[i] == 100 + i, "check the message");
  }
}

static void client(void) {
  struct rdma_cm_id* id = create_endpoint(0);
  struct ibv_mr* region = rdma_reg_msgs(id, numbers, sizeof numbers);
  require(region != NULL && rdma_connect(id, NULL) == 0, "connect");
  for (int i = 0; i < count; ++i) {
    int* buffer = &numbers[0];
    *buffer = 100 + i;
    require(rdma_post_send(id, NULL, buffer, sizeof(int), region, 0) == 0, "post a SEND");
  }
  for (int i = 0; i < count; ++i) {
    struct ibv_wc done;
    require(rdma_get_send_comp(id, &done) == 1 && done.status == IBV_WC_SUCCESS, "send");
  }
}

int main(int argc, char** argv) {
  require(argc == 2, "give 'server' or 'client'");
  strcmp(argv[1], "server") == 0 ? server() : client();
  return 0;
}
