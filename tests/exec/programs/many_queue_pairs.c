// Connects that many queue pairs to themselves, sends a WRITE over each, and destroys them.
#include "loopback.h"

int main(int argc, char** argv) {
  enum { most = 60000 };
  static struct ibv_qp* qps[most];
  static uint64_t words[2];
  const int count = argc == 2 ? atoi(argv[1]) : 0;
  REQUIRE(count > 0 && count <= most);
  struct ibv_context* context = ibv_open_device(ibv_get_device_list(NULL)[0]);
  struct ibv_pd* domain = ibv_alloc_pd(context);
  struct ibv_mr* region =
      ibv_reg_mr(domain, words, sizeof words, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
  struct ibv_port_attr port;
  REQUIRE(ibv_query_port(context, 1, &port) == 0);
  cq = ibv_create_cq(context, count, NULL, NULL, 0);
  struct ibv_qp_init_attr shape = {
      .send_cq = cq, .recv_cq = cq, .cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC, .sq_sig_all = 1};
  for (int i = 0; i < count; ++i) connect_to_itself(qps[i] = ibv_create_qp(domain, &shape), port.lid);

  for (int i = 0; i < count; ++i) post_write(qps[i], region);
  for (int done = 0; done < count;) done += finds_completion();
  for (int i = 0; i < count; ++i) REQUIRE(ibv_destroy_qp(qps[i]) == 0);
  return 0;
}
