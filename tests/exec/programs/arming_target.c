// The target keeps calling the device while a WRITE reaches it. None of its calls may fail.
#include "reports/ends.h"

int main(void) {
  struct end e = {0};
  const int writes = split();
  equip(&e, NULL);
  join(&e, 0);
  for (int i = 0; i < 16; ++i) {
    if (writes) {
      MUST(!rdma(&e, IBV_WR_RDMA_WRITE, 0, 8));
      take_any(e.scq);
    } else {
      usleep(1000);
      MUST(!ibv_req_notify_cq(e.rcq, 0));
    }
  }
  return finish();
}
