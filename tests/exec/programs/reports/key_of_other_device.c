/* Modelled on https://github.com/chimera-nas/libevpl/pull/89
 * A buffer is registered on every device. A request picks its rkey before the route is resolved, while the
 * connection's device index is still 0. If the route then leads over another device, the peer's READ is
 * refused. What exec must report: needs two devices; completion error (remote access), the key belongs to
 * another device. */
#include "ends.h"
enum { AT = 4096, SIZE = 256, MOST = 16 };

int main(int argc, char** argv) {
  variant(argc, argv);
  struct end e = {0};
  struct rdma_cm_id* id;
  if (split()) { /* the server reads what the request points at */
    id = cm_find(1);
    equip(&e, id->verbs);
    cm_qp(&e, id);
    expect(&e, 0);
    expect(&e, 1);
    MUST(!rdma_accept(id, &cm_terms));
    cm_await(id->channel, RDMA_CM_EVENT_ESTABLISHED);
    read_offered(&e, AT, SIZE);
    check_bytes(e.buf + AT, SIZE, 7);
    return finish();
  }
  static char data[AT + SIZE];
  static struct end on[MOST];
  struct ibv_mr* region[MOST];
  int count, slots = 0, device = 0;
  struct ibv_context** all = rdma_get_devices(&count);
  MUST(all && count > 0 && count < MOST);
  memset(data, 7, sizeof data);
  for (int i = 0; i < count; i++, slots++) {
    equip(&on[slots], all[i]);
    MUST(region[slots] = ibv_reg_mr(on[slots].pd, data, sizeof data, RIGHTS));
  }
  uint32_t key = region[device]->rkey; /* the request is built here, and queued */
  id = cm_find(0);
  for (int i = 0; i < slots; i++)
    if (on[i].ctx == id->verbs) device = i;
  cm_qp(&on[device], id);
  MUST(!rdma_connect(id, &cm_terms));
  cm_await(id->channel, RDMA_CM_EVENT_ESTABLISHED);
  if (fixed) key = region[device]->rkey;
  say(&on[device], (uintptr_t)data, 0);
  say(&on[device], key, 0);
  take(on[device].scq);
  take(on[device].scq);
  return finish();
}
